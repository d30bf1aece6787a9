#include "session/state.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "session/spread.h"
#include "storage/path.h"

namespace dipper::session {

State::State(std::shared_ptr<Workspace> of)
    : Preferences(of->preferences()),
      workspace(std::move(of)),
      service(workspace->service),
      connection(service.database().connect()),
      scratch_(workspace->scratch()) {}

void State::begin_statement() {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  dialect = settings.dialect();
  dialect.user = workspace->user.name;
  dialect.real_user = workspace->user.real_name;
  dialect.database = database;
  dialect.untyped_strings = has_untyped_strings;
  dialect.now = std::chrono::microseconds(now.time_since_epoch()).count();
  rows_written = 0;
  spark_.reset();
  const std::scoped_lock lock(counters_mutex_);
  file_counters = std::make_shared<lake::Counters>();
  scans = std::make_shared<scan::Context>(service.clusters(), cancellation, notice);
  tasks = std::make_shared<engine::TaskLedger>(scans, file_counters);
}

void State::finish_statement(bool has_succeeded) {
  release_tables();
  access.record();
  if (scans && access.restrictions() == 0) workspace->note_skipped(scans->skipped());
  if (const std::uint64_t bad = stats().bad_records; bad > 0 && has_succeeded) {
    notice(fmt::format("{} bad record{} skipped or read with NULLs; see dipper.bad.records, and a topic's `__error`",
                       bad, bad == 1 ? " was" : "s were"));
  }
}

Progress State::progress() {
  const std::scoped_lock lock(counters_mutex_);
  if (!scans || access.restrictions() > 0) return {};
  const scan::Counters& counters = scans->counters();
  return {counters.records_read, counters.offsets_planned, counters.splits_done,
          std::max<std::uint64_t>(counters.splits_planned, counters.splits), tasks->progress()};
}

Stats State::stats() {
  const std::scoped_lock lock(counters_mutex_);
  if (!scans || access.restrictions() > 0) return {};
  const scan::Counters& counters = scans->counters();
  Stats stats{.records_read = counters.records_read,
              .bytes_fetched = counters.bytes_fetched,
              .splits = counters.splits,
              .bad_records = counters.bad_records + file_counters->bad_records,
              .files_read = file_counters->files_read,
              .tasks = tasks->progress()};
  if (counters.read_directly) stats.reader = "direct";
  if (counters.read_by_librdkafka) stats.reader = "librdkafka";
  return stats;
}

void State::release_tables() {
  connection->finish_statement();
  file_tables_.clear();
  pipes_.clear();
  const auto snapshots = std::exchange(snapshots_, {});
  for (const auto& [lake, snapshot] : snapshots) snapshot->release();
  for (const auto& [lake, snapshot] : snapshots) lake->tidy(notice_once());
}

engine::Job State::job(engine::Translation query) {
  engine::Job made = local_job(std::move(query));
  if (!settings.uses_spark()) return made;
  if (!spark_) spark_ = spark_for(*this);
  made.distribution = distribution_over(spark_, *this);
  return made;
}

engine::Job State::local_job(engine::Translation query) {
  access.begin_reading();
  return {std::move(query), scans, settings.is_on("dipper.plan.copy"), acquire_slot};
}

std::vector<std::vector<Value>> State::values_of(engine::Job query) const {
  std::vector<std::vector<Value>> values;
  const std::unique_ptr<engine::RowStream> stream = connection->run(std::move(query));
  while (const std::optional<formats::RowsView> rows = stream->next()) {
    for (std::size_t row = 0; row < rows->size; ++row) {
      values.emplace_back();
      for (const formats::ColumnReader& column : rows->columns) values.back().push_back(column.value(row));
    }
  }
  return values;
}

NoticeSink State::notice_once() {
  return [this](const std::string& text) {
    if (workspace->is_new(text)) notice(text);
  };
}

Scratch& State::scratch() {
  if (scratch_ != nullptr) return *scratch_;
  std::string chosen = settings.find("hive.exec.scratchdir").value_or("");
  // A cluster's hive-site.xml names a folder in HDFS.
  if (!chosen.empty() && !storage::store_of(depot.locate(chosen)).empty()) chosen.clear();
  scratch_ = &workspace->make_scratch(chosen.empty() ? service.home() / Scratch::kDefaultFolder
                                                     : std::filesystem::path(storage::locate_here(chosen)));
  return *scratch_;
}

std::vector<catalog::Catalog*> State::catalogs() {
  return scratch_ != nullptr ? std::vector{&catalog, &scratch_->catalog()} : std::vector{&catalog};
}

void State::transact(const std::function<void()>& work) {
  // The stored catalog commits first, because the one in memory cannot fail to.
  catalogs().back()->transact([&] { catalog.transact(work); });
}

lake::Lake& State::lake_at(const std::string& location) {
  return scratch_ != nullptr && storage::is_within(location, scratch_->folder()) ? scratch_->lake() : depot.lake();
}

std::shared_ptr<lake::Snapshot> State::snapshot_at(const std::string& location) {
  lake::Lake& lake = lake_at(location);
  if (!snapshots_.contains(&lake)) snapshots_.emplace(&lake, std::make_shared<lake::Snapshot>(lake));
  return snapshots_.at(&lake);
}

}  // namespace dipper::session
