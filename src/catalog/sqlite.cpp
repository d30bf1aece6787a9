#include "catalog/sqlite.h"

#include <fmt/format.h>

#include "common/error.h"
#include "common/finally.h"
#include "common/os/disk_reserve.h"

namespace dipper::catalog {

namespace {

constexpr int kLockWaitMs = 30'000;

std::string read_only_uri(const std::filesystem::path& file) {
  std::string uri = "file:";
  for (const char c : file.native()) uri += fmt::format("%{:02x}", static_cast<unsigned char>(c));
  return uri + "?readonly_shm=1";
}

}  // namespace

Sqlite::Sqlite(std::filesystem::path file, Access access) : file_(std::move(file)) {
  sqlite3* connection = nullptr;
  const int status =
      access == Access::ReadOnly
          ? sqlite3_open_v2(read_only_uri(file_).c_str(), &connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr)
          : sqlite3_open_v2(file_.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
  connection_.reset(connection);
  check(status);
  // It can hold passwords. SQLite gives its other files this one's mode.
  if (const std::string_view path = sqlite3_db_filename(connection, "main"); !path.empty()) {
    std::error_code is_anothers;
    std::filesystem::permissions(path, std::filesystem::perms::others_all, std::filesystem::perm_options::remove,
                                 is_anothers);
  }
  check(sqlite3_busy_timeout(connection, kLockWaitMs));
  run("PRAGMA foreign_keys = ON");
  run("PRAGMA synchronous = FULL");
}

void Sqlite::use_write_ahead_log() {
  // SQLite does not wait by itself when two processes switch a new file to WAL at once.
  for (int waited = 0; waited < kLockWaitMs; waited += sqlite3_sleep(5)) {
    const int switched = sqlite3_exec(connection_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    if (switched == SQLITE_BUSY) continue;
    check(switched);
    break;
  }
}

sqlite3_stmt* Sqlite::compiled(std::string_view sql) {
  constexpr std::size_t kMostKept = 128;
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  if (statements_.size() == kMostKept) statements_.clear();
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
  Handle<sqlite3_stmt, sqlite3_finalize> owner(prepared);
  statements_.emplace(sql, std::move(owner));
  return prepared;
}

std::vector<Sqlite::Row> Sqlite::run(std::string_view sql, std::initializer_list<std::string_view> values) {
  sqlite3_stmt* const prepared = compiled(sql);
  const Finally reset([&] {
    sqlite3_reset(prepared);
    sqlite3_clear_bindings(prepared);
  });
  int index = 0;
  for (const std::string_view value : values) {
    check(sqlite3_bind_text(prepared, ++index, value.data(), static_cast<int>(value.size()), nullptr));
  }
  std::vector<Row> rows;
  int status = SQLITE_OK;
  while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const auto* text = static_cast<const char*>(sqlite3_column_blob(prepared, column));
      row.emplace_back(std::string_view(text, sqlite3_column_bytes(prepared, column)));
    }
  }
  check(status);
  return rows;
}

void Sqlite::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  const bool has_errno = status == SQLITE_IOERR || status == SQLITE_CANTOPEN;
  if (status == SQLITE_FULL || (has_errno && is_disk_full(sqlite3_system_errno(connection_.get())))) {
    fail_catalog(file_, "the disk is full", kFullDiskHint);
  }
  fail_catalog(file_, sqlite3_errmsg(connection_.get()),
               "check the file and its folder's permissions, or choose another --home");
}

void fail_catalog(const std::filesystem::path& file, std::string_view reason, std::string hint) {
  throw Error(ErrorCode::Storage, fmt::format("cannot use the catalog {}: {}", file.string(), reason),
              Hint{std::move(hint)});
}

}  // namespace dipper::catalog
