#include "catalog/connections.h"

#include "common/error.h"
#include "common/finally.h"
#include "common/os/disk_reserve.h"

namespace dipper::catalog {

std::vector<Sqlite::Row> Connections::select(std::string_view sql, Values values) {
  if (transacting_ == std::this_thread::get_id() || file_.native() == kInMemory) return run(sql, values);
  const std::scoped_lock lock(reading_);
  if (reader_) return reader_->run(sql, values);
  try {
    reader_ = std::make_unique<Sqlite>(file_);
  } catch (const Error& error) {
    if (error.hint() != kFullDiskHint) throw;
    reader_ = std::make_unique<Sqlite>(file_, Sqlite::Access::ReadOnly);
    is_reader_read_only_ = true;
  }
  return reader_->run(sql, values);
}

std::vector<Sqlite::Row> Connections::run(std::string_view sql, Values values) {
  const std::scoped_lock lock(writing_);
  return writer().run(sql, values);
}

void Connections::transact(const std::function<void()>& work) {
  const std::scoped_lock lock(writing_);
  Sqlite& sqlite = writer();
  if (sqlite.in_transaction()) return work();
  sqlite.run("BEGIN IMMEDIATE");
  transacting_ = std::this_thread::get_id();
  const Finally end([&] { transacting_ = std::thread::id(); });
  try {
    work();
    sqlite.run("COMMIT");
  } catch (...) {
    if (sqlite.in_transaction()) sqlite.run("ROLLBACK");
    throw;
  }
}

Sqlite& Connections::writer() {
  if (writer_) return *writer_;
  const std::scoped_lock lock(reading_);
  // A process's connections share one index of the log, which would stay read-only.
  if (std::exchange(is_reader_read_only_, false)) reader_.reset();
  auto opened = std::make_unique<Sqlite>(file_);
  opened->use_write_ahead_log();
  writer_ = std::move(opened);
  return *writer_;
}

}  // namespace dipper::catalog
