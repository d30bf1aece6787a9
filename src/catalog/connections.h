#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "catalog/sqlite.h"

namespace dipper::catalog {

/// A process's connections to one SQLite file: one that writes, and one that reads. So a read never waits for another
/// thread's transaction, and works on a full disk. Calls throw Storage. Thread-safe.
class Connections {
 public:
  using Values = std::initializer_list<std::string_view>;
  static constexpr std::string_view kInMemory = ":memory:";

  /// Opens nothing yet.
  explicit Connections(std::filesystem::path file) : file_(std::move(file)) {}

  /// Runs a statement that only reads. It sees the calling thread's transaction, and no other that is open.
  std::vector<Sqlite::Row> select(std::string_view sql, Values values = {});
  std::vector<Sqlite::Row> run(std::string_view sql, Values values = {});
  /// Joins the calling thread's transaction, if one is open.
  void transact(const std::function<void()>& work);

  [[noreturn]] void fail(std::string_view reason, std::string hint) const {
    fail_catalog(file_, reason, std::move(hint));
  }

 private:
  /// The caller holds `writing_`.
  Sqlite& writer();

  std::filesystem::path file_;
  std::recursive_mutex writing_;
  std::unique_ptr<Sqlite> writer_;
  /// The thread whose transaction is open.
  std::atomic<std::thread::id> transacting_;
  std::mutex reading_;
  std::unique_ptr<Sqlite> reader_;
  bool is_reader_read_only_ = false;
};

}  // namespace dipper::catalog
