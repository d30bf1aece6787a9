#include "scan/scan.h"

#include <algorithm>
#include <utility>

#include "scan/broker_time_index.h"

namespace dipper::scan {
namespace {

/// A batch of large records ends early, so that memory follows the fetch size and not the row count.
constexpr std::size_t kMaxBatchBytes = std::size_t{4} << 20;
/// A broker that takes longer than this has the thread give way to other work.
constexpr std::chrono::milliseconds kShortWait{10};

/// Small enough to keep every thread busy to the end, and large enough that a split's first fetch is a small part of
/// it.
std::int64_t choose_split_size(std::int64_t offsets, std::size_t threads) {
  constexpr std::int64_t kSplitsPerThread = 8;
  constexpr std::int64_t kMostSplits = 100'000;
  const std::int64_t even = offsets / (static_cast<std::int64_t>(threads) * kSplitsPerThread);
  return std::max(std::clamp<std::int64_t>(even, 2'000, 500'000), offsets / kMostSplits);
}

}  // namespace

Plan Plan::whole(std::shared_ptr<const Table> table, const Snapshot& snapshot) {
  Plan plan{std::move(table), snapshot, snapshot.logs};
  std::erase_if(plan.ranges, [](const kafka::Split& range) { return range.offsets.empty(); });
  return plan;
}

void Plan::narrow(const Predicate& predicate, Context& context) {
  if (!table->prunes()) return;
  BrokerTimeIndex times(context.cluster(*table), snapshot, context.cancellation());
  ranges = prune(ranges, predicate, times);
}

SplitQueue::SplitQueue(const Plan& plan, std::size_t threads, bool keeps_order) {
  const std::int64_t size = plan.table->split_offsets();
  splits_ = keeps_order ? plan.ranges
                        : cut(plan.ranges, size > 0 ? size : choose_split_size(total_offsets(plan.ranges), threads));
  for (const kafka::Split& split : splits_) {
    if (keeps_order && !shares_.empty() && shares_.back()[0].partition == split.partition) {
      shares_.back() = {shares_.back().data(), shares_.back().size() + 1};
    } else {
      shares_.emplace_back(&split, 1);
    }
  }
}

std::span<const kafka::Split> SplitQueue::take() {
  const std::size_t index = next_++;
  return index < shares_.size() ? shares_[index] : std::span<const kafka::Split>();
}

Cursor::Cursor(const Plan& plan, std::vector<std::size_t> selected, std::shared_ptr<SplitQueue> queue,
               std::shared_ptr<Context> context)
    : table_(plan.table),
      queue_(std::move(queue)),
      context_(std::move(context)),
      reader_(kafka::make_reader({context_->cluster(*table_), plan.snapshot.info, &context_->cancellation()})),
      rows_(*table_, std::move(selected), context_->cancellation()),
      records_(formats::kBatchRows) {}

std::size_t Cursor::fill(std::span<formats::ColumnWriter> writers) {
  Counters& counters = context_->counters();
  rows_.begin(writers);
  bool waited = false;
  while (rows_.size() < formats::kBatchRows && rows_.bytes() < kMaxBatchBytes && (split_ || start_next_split())) {
    context_->cancellation().check();
    const std::size_t count = reader_->read(std::span(records_).first(formats::kBatchRows - rows_.size()));
    counters.records_read += count;
    if (count > 0) {
      rows_.add(split_->partition, std::span(records_).first(count));
    } else if (reader_->finished()) {
      split_.reset();
    } else if (rows_.size() > 0 || std::exchange(waited, true)) {
      break;
    } else {
      reader_->wait(kShortWait);
    }
  }
  counters.bytes_fetched += reader_->take_bytes_fetched();
  counters.bad_records += rows_.take_bad_records();
  (reader_->name() == "direct" ? counters.read_directly : counters.read_by_librdkafka) = true;
  return rows_.size();
}

bool Cursor::start_next_split() {
  if (share_.empty()) share_ = queue_->take();
  finished_ = share_.empty();
  if (finished_) return false;
  split_ = share_[0];
  share_ = share_.subspan(1);
  ++context_->counters().splits;
  reader_->start(*split_);
  return true;
}

}  // namespace dipper::scan
