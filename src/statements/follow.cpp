// A query that goes on with new records: it runs again on each part of its topic that has arrived.
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "engine/translation.h"
#include "formats/results/encoder.h"
#include "pipes/flow.h"
#include "pipes/plan.h"
#include "settings/queries.h"
#include "statements/statements.h"
#include "tables/topic/topic.h"

namespace dipper::statements {
namespace {

using namespace std::chrono_literals;

/// The one table of a query that only filters and projects.
hiveql::TableName followed_table(const ReadScope& scope, const hiveql::Query& query) {
  const auto refuse = [](const std::string& reason) {
    throw Error(ErrorCode::Unsupported, "--follow cannot run this query, because " + reason,
                Hint{"it takes a query that filters, projects or explodes the records of one Kafka table"});
  };
  const std::vector<pipes::Flow> flows = pipes::flows_of(query, scope.binder, scope.context.database);
  const auto topic = std::ranges::find_if(flows, &pipes::Flow::is_topic);
  if (topic == flows.end()) refuse("it reads no Kafka table");
  if (!topic->obstacle.empty()) {
    refuse(fmt::format("`{}` goes through {}, which needs all of its records", topic->table.name, topic->obstacle));
  }
  if (flows.size() > 1) refuse(fmt::format("it also reads `{}`", flows[topic == flows.begin() ? 1 : 0].table.name));
  if (!query.order_by.empty() || query.offset > 0) refuse("ORDER BY and OFFSET need all of the records");
  return topic->table;
}

class Follower final : public engine::RowStream {
 public:
  Follower(const ReadScope& scope, hiveql::Query query)
      : scope_(scope),
        left_(std::exchange(query.limit, std::nullopt).value_or(INT64_MAX)),
        query_(std::move(query)),
        name_(followed_table(scope, query_)),
        table_(compile_topic(scope, scope.names.require_readable(name_))),
        cluster_(scope.snapshots.topics().cluster(*table_)),
        topic_(scope.snapshots.topics().snapshot(*table_)) {
    const bool from_end = scope.settings.get(settings::kFollowFrom) == "end";
    for (const auto& [partition, log] : topic_.logs) position_.offsets.push_back(from_end ? log.end : log.begin);
    scope.snapshots.topics().keep_order();
    scope.snapshots.topics().wait_for_clusters();
    if (scope.settings.uses_spark()) scope.context.notice("--follow runs here, not on Spark");
    scope.context.acquire_slot = nullptr;  // It would keep one for ever.
  }

  std::optional<formats::RowsView> next() override {
    std::optional<formats::RowsView> rows;
    const auto take = [&] {
      rows = stream_->next();
      return rows ? &rows->size : nullptr;
    };
    return pull(take) ? rows : std::nullopt;
  }

  bool next_encoded(const engine::SharedEncoder& encoder, formats::EncodedRows& into) override {
    return pull([&] { return stream_->next_encoded(encoder, into) ? &into.size : nullptr; });
  }

 private:
  /// `take` reads the current part's next batch and points to its size, which the LIMIT may lower. It returns null at
  /// the part's end. False once the LIMIT is reached.
  template <typename Take>
  bool pull(Take take) {
    while (left_ > 0) {
      if (std::size_t* const size = stream_ ? take() : nullptr) {
        *size = std::min<std::size_t>(*size, left_);
        left_ -= static_cast<std::int64_t>(*size);
        return true;
      }
      stream_.reset();
      const pipes::Ranges ranges = await_records();
      position_ = pipes::after(position_, ranges);
      tables::Binder binder = scope_.binder.with_part(name_, {table_, topic_, ranges});
      stream_ = scope_.executor.connection().run(
          scope_.executor.local_job(engine::translate(query_, binder, scope_.dialect)));
    }
    return false;
  }

  /// A busy topic is asked for its ends often, and a quiet one ten times a second.
  pipes::Ranges await_records() {
    for (const auto began = kafka::Clock::now();; look_again()) {
      scope_.context.cancellation.check();
      check_not_cut_back();
      if (pipes::Ranges ranges = pipes::unread(position_, topic_); !ranges.empty()) return ranges;
      std::this_thread::sleep_for(std::clamp<kafka::Clock::duration>((kafka::Clock::now() - began) / 16, 1ms, 100ms));
    }
  }

  void look_again() {
    try {
      kafka::Clock::now() - described_ > 1s ? describe() : find_ends();
    } catch (const Error& error) {
      if (!scope_.snapshots.topics().waits_out(error, *table_)) throw;
    }
  }

  /// This finds new partitions.
  void describe() {
    scan::Snapshot now = scan::Snapshot::take(*cluster_, table_->topic(), scope_.context.cancellation, ignore_notice);
    if (now.info.topic != topic_.info.topic) {
      throw Error(ErrorCode::OffsetsDeleted, fmt::format("topic '{}' was recreated", table_->topic()),
                  Hint{"run the query again"});
    }
    topic_ = std::move(now);
    described_ = kafka::Clock::now();
  }

  void find_ends() {
    std::vector<std::int32_t> partitions;
    for (const kafka::Split& log : topic_.logs) partitions.push_back(log.partition);
    const kafka::FoundOffsets ends = cluster_->find_offsets(table_->topic(), partitions, kafka::Cluster::kEnd,
                                                            table_->client().isolation, scope_.context.cancellation);
    for (auto& [partition, offsets] : topic_.logs) offsets.end = ends.at(partition).offset.value();
  }

  /// Records that took the place of those which were printed would be passed over.
  void check_not_cut_back() const {
    for (const auto& [partition, log] :
         std::span(topic_.logs).first(std::min(topic_.logs.size(), position_.offsets.size()))) {
      if (log.end >= position_.offsets[partition]) continue;
      throw Error(
          ErrorCode::OffsetsDeleted,
          fmt::format("partition {} of topic '{}' was cut back to offset {}", partition, table_->topic(), log.end),
          Hint{"run the query again"});
    }
  }

  const ReadScope& scope_;
  /// The rows that a LIMIT still allows.
  std::int64_t left_;
  hiveql::Query query_;
  hiveql::TableName name_;
  std::shared_ptr<const scan::Table> table_;
  std::shared_ptr<kafka::Cluster> cluster_;
  scan::Snapshot topic_;
  kafka::Clock::time_point described_ = kafka::Clock::now();
  pipes::Position position_;
  std::unique_ptr<engine::RowStream> stream_;
};

}  // namespace

Result follow(const ReadScope& scope, const hiveql::Query& query) {
  engine::Translation translation = engine::translate(query, scope.binder, scope.dialect);
  return {.columns = std::move(translation.columns),
          .headings = std::move(translation.headings),
          .rows = std::make_unique<Follower>(scope, query),
          .is_live = true};
}

}  // namespace dipper::statements
