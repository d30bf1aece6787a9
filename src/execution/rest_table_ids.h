#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "catalog/home.h"

namespace dipper::execution {

/// The property of a REST catalog's table that tells it from any other table of its name.
inline constexpr const char* kUuidProperty = "uuid";

/// Keeps a row in the home folder for each namespace and table of a REST catalog that has been seen. Grants and masks
/// refer to those rows. A row has only a table's name, uuid and location. Thread-safe.
class RestTableIds {
 public:
  /// Whether a row's name still leads to the row's table, or may do so.
  using IsCurrent = std::function<bool(const catalog::Table& row)>;

  explicit RestTableIds(catalog::Home& home) : home_(home) {}

  /// Whether the home's database of that name only stands for a namespace.
  bool is_namespace(const std::string& database);
  void add_namespace(const std::string& database);

  /// The id of a table that its catalog has just given. The row follows another program's rename. A new table of an
  /// earlier one's name gets that one's masks, but not its grants. Throws Denied if the table has masks under another
  /// name, which this name would get round.
  std::int64_t id_of(const catalog::Table& table, const IsCurrent& is_current);
  /// The id that the name had last, or 0.
  std::int64_t last_id(const std::string& database, const std::string& name);

 private:
  /// The row that the table had under an earlier name.
  std::optional<catalog::Table> former_row(const catalog::Table& table, bool has_row, const IsCurrent& is_current);
  std::int64_t store(const catalog::Table& table);

  catalog::Home& home_;
};

}  // namespace dipper::execution
