// A query that goes on with new records: it runs again on each part of its topic that has arrived.
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "engine/translation.h"
#include "pipes/flow.h"
#include "session/statements/statements.h"
#include "session/tables/route.h"

namespace dipper::session {
namespace {

using namespace std::chrono_literals;

/// The one table of a query that only filters and projects.
hiveql::TableName followed_table(State& state, const hiveql::Query& query) {
  const auto refuse = [](const std::string& reason) {
    throw Error(ErrorCode::Unsupported, "--follow cannot run this query, because " + reason,
                Hint{"it takes a query that filters, projects or explodes the records of one Kafka table"});
  };
  const std::vector<pipes::Flow> flows = pipes::flows_of(query, state, state.database);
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
  Follower(State& state, hiveql::Query query)
      : state_(state),
        left_(std::exchange(query.limit, std::nullopt).value_or(INT64_MAX)),
        query_(std::move(query)),
        name_(followed_table(state, query_)),
        table_(state.compile(state.require_readable(name_))),
        cluster_(state.scans->cluster(*table_)),
        topic_(state.scans->snapshot(*table_)) {
    const bool from_end = state.settings.word("dipper.follow.from") == "end";
    for (const auto& [partition, log] : topic_.logs) position_.offsets.push_back(from_end ? log.end : log.begin);
    state.scans->keep_order();
    state.scans->wait_for_clusters();
    if (state.settings.uses_spark()) state.notice("--follow runs here, not on Spark");
    state.acquire_slot = nullptr;  // It would keep one for ever.
  }

  std::optional<formats::RowsView> next() override {
    while (left_ > 0) {
      if (std::optional<formats::RowsView> rows = stream_ ? stream_->next() : std::nullopt) {
        rows->size = std::min<std::size_t>(rows->size, left_);
        left_ -= static_cast<std::int64_t>(rows->size);
        return rows;
      }
      stream_.reset();
      const pipes::Ranges ranges = await_records();
      position_ = pipes::after(position_, ranges);
      Feed feed(state_, name_, {table_, topic_, ranges});
      stream_ = state_.connection->run(state_.local_job(engine::translate(query_, feed, state_.dialect)));
    }
    return std::nullopt;
  }

 private:
  /// A busy topic is asked for its ends often, and a quiet one ten times a second.
  pipes::Ranges await_records() {
    for (const auto began = kafka::Clock::now();; look_again()) {
      state_.cancellation.check();
      check_not_cut_back();
      if (pipes::Ranges ranges = pipes::unread(position_, topic_); !ranges.empty()) return ranges;
      std::this_thread::sleep_for(std::clamp<kafka::Clock::duration>((kafka::Clock::now() - began) / 16, 1ms, 100ms));
    }
  }

  void look_again() {
    try {
      kafka::Clock::now() - described_ > 1s ? describe() : find_ends();
    } catch (const Error& error) {
      if (!state_.scans->waits_out(error, *table_)) throw;
    }
  }

  /// This finds new partitions.
  void describe() {
    scan::Snapshot now = scan::Snapshot::take(*cluster_, table_->topic(), state_.cancellation, ignore_notice);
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
                                                            table_->client().isolation, state_.cancellation);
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

  State& state_;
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

Result follow(State& state, const hiveql::Query& query) {
  engine::Translation translation = engine::translate(query, state, state.dialect);
  return {.columns = std::move(translation.columns),
          .headings = std::move(translation.headings),
          .rows = std::make_unique<Follower>(state, query),
          .is_live = true};
}

}  // namespace dipper::session
