#include "engine/duck/look_up/cache.h"

#include "common/finally.h"
#include "engine/duck/look_up/pipeline.h"
#include "scan/recall.h"

namespace dipper::engine::duck {
namespace {

bool may_be_look_up(const Job& job) {
  constexpr std::size_t kMostSqlBytes = std::size_t{16} << 10;
  const Translation& query = job.query;
  if (query.topics.size() != 1 || !query.files.empty() || query.sql.size() > kMostSqlBytes) return false;
  const TopicTable& topic = query.topics[0];
  return !topic.part && topic.table->takes_shortcuts() && !topic.table->is_latest_per_key() &&
         query.libraries.empty() && !job.distribution && !job.copies_plan;
}

bool is_guarded(const TopicTable& topic) { return topic.policy && topic.policy->hides(); }

std::string plan_key(const Outline& outline, const std::vector<bool>& is_parameter, const TopicTable& topic) {
  std::string key;
  const auto add = [&](std::string_view part) { key.append(std::to_string(part.size())).append(":").append(part); };
  add(outline.shape);
  for (std::size_t index = 0; index < is_parameter.size(); ++index) {
    if (!is_parameter[index]) add(outline.literals[index].text);
  }
  for (const Field& column : topic.table->definition().columns) {
    add(column.name);
    add(column.type.name());
  }
  key += is_guarded(topic) ? 'g' : 'o';
  for (const auto& [name, value] : topic.table->definition().properties) {
    add(name);
    add(value);
  }
  return key;
}

/// More than this is read sooner by several threads. An index leaves a block or two of 2,048 records.
bool is_few(const std::vector<kafka::Split>& ranges) {
  constexpr std::size_t kMostRanges = 4;
  constexpr std::int64_t kMostOffsets = 5000;
  return ranges.size() <= kMostRanges && scan::total_offsets(ranges) <= kMostOffsets;
}

/// Errors that an outdated snapshot can cause. With a new one, the look-up gives its rows or the proper error.
bool may_be_outdated(const Error& error) {
  return error.code() == ErrorCode::OffsetsDeleted || error.code() == ErrorCode::UnknownTopic ||
         error.code() == ErrorCode::BadRecord;
}

/// One look-up, which is the client's running job.
class LookUp {
 public:
  LookUp(duckdb::ClientContext& client, const LookUpPlan& plan, std::span<const Literal> literals)
      : client_(client),
        plan_(plan),
        literals_(literals),
        job_(RunningJob::of(client).job),
        topic_(job_.query.topics[0]),
        table_(plan.extended(topic_.table)),
        predicate_(plan.predicate(client, *table_, literals)) {}

  std::unique_ptr<RowStream> by_recalled_snapshot() {
    std::optional<scan::Plan> reading = scan::recalled_plan(table_, predicate_, *job_.context);
    if (!reading || !is_few(reading->ranges)) return nullptr;
    try {
      return read(std::move(*reading), [&] { return scan::is_recalled(*table_, *job_.context); });
    } catch (const Error& error) {
      if (!may_be_outdated(error)) throw;
      return nullptr;
    }
  }

  std::unique_ptr<RowStream> by_new_snapshot() {
    scan::Plan reading = scan::Plan::whole(table_, job_.context->snapshot(*table_));
    reading.indexes = topic_.indexes;
    reading.narrow(predicate_, *job_.context);
    if (is_few(reading.ranges)) return read(std::move(reading), [] { return true; });
    // The brokers and the indexes need not be asked again. The filter may name columns that the table lacks.
    if (std::exchange(reading.table, topic_.table) != topic_.table) reading.filter = {};
    topic_.part = std::make_shared<scan::Plan>(std::move(reading));
    return nullptr;
  }

 private:
  /// Unless it gives rows, it leaves nothing that another try would count twice.
  std::unique_ptr<RowStream> read(scan::Plan reading, const std::function<bool()>& is_worth_waiting) {
    reading.is_guarded = is_guarded(topic_);
    reading.leaves = plan_.leaves;
    if (job_.on_planned) job_.on_planned(scan::total_offsets(reading.ranges));
    bool has_rows = false;
    const Finally undo([&, bad_records = job_.context->counters().bad_records.load()] {
      if (has_rows) return;
      job_.context->counters().bad_records = bad_records;
      job_.context->forget_matches();
    });
    auto rows =
        translated([&] { return run_pipeline(client_, plan_, std::move(reading), literals_, is_worth_waiting); });
    has_rows = rows != nullptr;
    return rows;
  }

  duckdb::ClientContext& client_;
  const LookUpPlan& plan_;
  std::span<const Literal> literals_;
  Job& job_;
  TopicTable& topic_;
  std::shared_ptr<const scan::Table> table_;
  scan::Predicate predicate_;
};

}  // namespace

std::unique_ptr<RowStream> LookUpCache::run(Job& job, const std::function<duckdb::ClientContext&()>& connect) {
  if (!may_be_look_up(job)) return nullptr;
  // The literals point into this copy, since the job moves.
  const std::string sql = job.query.sql;
  const Outline outline(sql);
  std::optional<std::vector<bool>> is_parameter = parameters_.find(outline.shape);
  if (!is_parameter) parameters_.add(outline.shape, is_parameter.emplace(OpenQuery(sql, outline).is_parameter));
  if (is_parameter->empty()) return nullptr;

  const std::string key = plan_key(outline, *is_parameter, job.query.topics[0]);
  std::optional<std::shared_ptr<const LookUpPlan>> plan = plans_.find(key);
  if (plan ? *plan == nullptr : !is_repeated(key)) return nullptr;

  duckdb::ClientContext& client = connect();
  Job& running = RunningJob::of(client).job;
  std::swap(running, job);
  const Finally give_back([&] { std::swap(running, job); });
  return translated([&]() -> std::unique_ptr<RowStream> {
    if (!plan) {
      OpenQuery query(sql, outline);
      const bool is_alike = query.is_parameter == *is_parameter;
      plans_.add(key, plan.emplace(is_alike ? LookUpPlan::make(client, std::move(query)) : nullptr));
    }
    if (*plan == nullptr) return nullptr;
    LookUp look_up(client, **plan, outline.literals);
    std::unique_ptr<RowStream> rows = look_up.by_recalled_snapshot();
    return rows ? std::move(rows) : look_up.by_new_snapshot();
  });
}

bool LookUpCache::is_repeated(const std::string& key) {
  const std::size_t hash = std::hash<std::string>()(key);
  return recent_hashes_.at(hash % recent_hashes_.size()).exchange(hash) == hash;
}

}  // namespace dipper::engine::duck
