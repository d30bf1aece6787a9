#include "engine/tasks/task_ledger.h"

#include "common/strings/json.h"

namespace dipper::engine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskReport::File, partition, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TaskReport, rows, digest, counters, notices, files)

namespace {

/// Calls `visit` with each counter that tasks add to, and its name in a report.
void for_each_counter(auto& topics, auto& tables, const auto& visit) {
  visit("records", topics.records_read);
  visit("bytes", topics.bytes_fetched);
  visit("splits", topics.splits);
  visit("splits done", topics.splits_done);
  visit("bad records", topics.bad_records);
  visit("direct", topics.read_directly);
  visit("librdkafka", topics.read_by_librdkafka);
  visit("files", tables.files_read);
  visit("row groups", tables.row_groups_read);
  visit("bad lines", tables.bad_records);
}

void add_to(std::atomic<std::uint64_t>& counter, std::uint64_t more) { counter += more; }
void add_to(std::atomic<bool>& flag, std::uint64_t more) { flag = flag || more > 0; }

}  // namespace

void TaskReport::count(const scan::Counters& topics, const lake::Counters& tables) {
  for_each_counter(topics, tables, [&](const char* name, const auto& counter) { counters[name] = counter.load(); });
}

std::string TaskReport::save() const {
  nlohmann::json json = *this;
  if (error) json["error"] = {static_cast<int>(error->code()), error->what(), error->hint()};
  return to_cbor(json);
}

void TaskLedger::expect(const Stage& stage) {
  if (stage.source == Stage::Source::Kept) return;
  for (const Stage& input : stage.inputs) expect(input);
  const std::scoped_lock lock(mutex_);
  stages_.emplace(stage.id, Entry{stage.source, std::vector<std::optional<TaskReport>>(stage.tasks)});
  progress_.planned += stage.tasks;
}

void TaskLedger::take(const ClusterRun::Message& report) {
  const auto json = nlohmann::json::from_cbor(report.bytes);
  if (const auto error = json.find("error"); error != json.end()) {
    throw Error(static_cast<ErrorCode>(error->at(0).get<int>()), error->at(1), Hint{error->at(2)});
  }
  TaskReport taken = json;
  for (const std::string& notice : std::exchange(taken.notices, {})) scans_->notice(notice);

  const std::scoped_lock lock(mutex_);
  Entry& stage = stages_.at(report.stage);
  std::optional<TaskReport>& first = stage.reports.at(report.task);
  if (first && first->digest != taken.digest) {
    throw Error(ErrorCode::Conflict, "a task had to run again and gave other rows, so some could be lost or repeated",
                Hint{"run the statement again; rand(), uuid() and compaction can cause this"});
  }
  if (first) return;
  for_each_counter(scans_->counters(), *files_,
                   [&](const char* name, auto& counter) { add_to(counter, taken.counters[name]); });
  taken.counters.clear();
  first = std::move(taken);
  TaskProgress::Done& worker = progress_.workers[report.worker];
  worker.scans += stage.source == Stage::Source::Splits ? 1 : 0;
  worker.shuffles += stage.source == Stage::Source::Shuffle ? 1 : 0;
  ++worker.all;
  ++progress_.done;
}

std::vector<TaskReport> TaskLedger::reports_of(std::int64_t stage) const {
  const std::scoped_lock lock(mutex_);
  std::vector<TaskReport> reports;
  for (const std::optional<TaskReport>& report : stages_.at(stage).reports) {
    if (!report) throw Error(ErrorCode::Conflict, "a task's report was lost", Hint{"run the statement again"});
    reports.push_back(*report);
  }
  return reports;
}

TaskProgress TaskLedger::progress() const {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

}  // namespace dipper::engine
