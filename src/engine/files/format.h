#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hiveql/statement.h"
#include "lake/table.h"

namespace duckdb {
class ClientContext;
class ExtensionLoader;
struct FunctionData;
}  // namespace duckdb

namespace dipper::engine {

namespace duck {
class FileEncoder;
class FilePlan;
}  // namespace duck

/// How the files of a table are read and written. Each format has one folder beside this header, and one line in
/// format.cpp. A format keeps no state, and is thread-safe.
class FileFormat {
 public:
  struct Traits {
    /// The word after STORED AS, as in `lake::storage_formats`.
    std::string_view stored_as;
    /// The DuckDB table function that `register_scan` registers. Its one argument is the table's index in the job.
    const char* scan = nullptr;
    /// The planner estimates a table's rows from its bytes and this number.
    std::uint64_t bytes_per_value = 0;
    /// Whether the scan has the column `file_row_number`, and reads every value back as it was written. UPDATE, DELETE,
    /// MERGE and pipes need both.
    bool can_rewrite = false;
    /// Whether files record their columns' types, so that ALTER TABLE may only widen a type.
    bool has_types = false;
  };

  explicit FileFormat(Traits traits) : traits_(traits) {}
  virtual ~FileFormat() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }

  /// Checks the format's properties, and returns the columns with the types that the format gives them. Throws Error.
  [[nodiscard]] virtual std::vector<Field> columns(const lake::Definition& table) const = 0;
  /// Whether a file's columns are found by their names, and not by their positions.
  [[nodiscard]] virtual bool matches_names(const lake::Definition& table) const = 0;
  /// The suffix of a new file's name. Other engines read a file with the usual suffix even in a hidden folder, so a
  /// format leaves that suffix out if `is_hidden`.
  [[nodiscard]] virtual std::string suffix(const lake::Definition& table, bool is_hidden) const = 0;
  /// Throws Error if the start of a file shows that the file is not of this format. A format that can count rows from
  /// its statistics returns false instead, and the caller counts them.
  [[nodiscard]] virtual bool probe(const lake::Table& /*table*/, const lake::DataFile& /*file*/) const { return false; }

  // Only the engine calls the methods below.
  virtual void register_scan(duckdb::ExtensionLoader& loader) const = 0;
  /// The plan in the bind data of the format's scan.
  [[nodiscard]] virtual const duck::FilePlan& plan_in(const duckdb::FunctionData& data) const = 0;
  /// The client and the layout must outlive the encoder.
  [[nodiscard]] virtual std::unique_ptr<duck::FileEncoder> encoder(duckdb::ClientContext& client,
                                                                   const lake::Layout& layout) const = 0;
  /// The type of a column in a file that Dipper wrote. Only a format that has types implements it.
  [[nodiscard]] virtual Type stored_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file,
                                         const std::string& column) const;
  /// The columns that a file declares, in its order and spelling, with the types that a table needs to read them whole.
  /// Only a format whose files have a schema implements it. Throws Error with the path, also for a column that no Hive
  /// type can hold.
  [[nodiscard]] virtual std::vector<Field> columns_in(duckdb::ClientContext& client,
                                                      std::unique_ptr<storage::Reader> file,
                                                      const std::string& path) const;

 private:
  Traits traits_;
};

/// Every registered file format.
std::span<const FileFormat* const> file_formats();
const FileFormat& file_format(std::string_view serde);
inline const char* scan_of(const lake::Table& table) {
  return file_format(table.layout().definition.serde).traits().scan;
}

/// Checks a table's definition, and touches no file. Throws Error.
std::shared_ptr<const lake::Layout> layout_of(lake::Definition definition);
/// The SerDe for a table's ROW FORMAT and STORED AS clauses. Throws Unsupported or InvalidArgument.
std::string choose_serde(const hiveql::FileFormat& clauses, bool has_location, bool external, const NoticeSink& notice);

}  // namespace dipper::engine
