#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "common/handle.h"

namespace dipper::catalog {

/// A connection to a SQLite file that other processes use too. Calls throw Storage. Not thread-safe.
class Sqlite {
 public:
  using Row = std::vector<std::string>;

  explicit Sqlite(std::filesystem::path file);

  /// Lets several processes share the file. This call may be the first write to the file.
  void use_write_ahead_log();

  /// Runs one statement with a value for each `?`.
  std::vector<Row> run(std::string_view sql, std::initializer_list<std::string_view> values = {});
  [[nodiscard]] bool in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

  [[noreturn]] void fail(std::string_view reason, std::string hint) const;

 private:
  void check(int status) const;

  std::filesystem::path file_;
  Handle<sqlite3, sqlite3_close> connection_;
};

}  // namespace dipper::catalog
