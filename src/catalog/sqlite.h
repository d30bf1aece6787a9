#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/handle.h"

namespace dipper::catalog {

/// Throws Storage.
[[noreturn]] void fail_catalog(const std::filesystem::path& file, std::string_view reason, std::string hint);

/// A connection to a SQLite file that other processes use too. Calls throw Storage. Not thread-safe.
class Sqlite {
 public:
  using Row = std::vector<std::string>;

  enum class Access : bool {
    ReadWrite,
    /// Needs no disk space, since it keeps the index of the write-ahead log in memory unless another process has one.
    ReadOnly,
  };

  explicit Sqlite(std::filesystem::path file, Access access = Access::ReadWrite);

  /// Lets several processes share the file. This call may be the first write to the file.
  void use_write_ahead_log();

  /// Runs one statement with a value for each `?`.
  std::vector<Row> run(std::string_view sql, std::initializer_list<std::string_view> values = {});
  [[nodiscard]] bool in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

 private:
  /// Compiling a statement takes longer than running it, so each is kept.
  sqlite3_stmt* compiled(std::string_view sql);
  void check(int status) const;

  std::filesystem::path file_;
  Handle<sqlite3, sqlite3_close> connection_;
  std::map<std::string, Handle<sqlite3_stmt, sqlite3_finalize>, std::less<>> statements_;
};

}  // namespace dipper::catalog
