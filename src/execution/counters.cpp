#include "execution/counters.h"

#include <algorithm>

namespace dipper::execution {

void Counters::restart(Context& context) {
  const std::scoped_lock lock(mutex_);
  files_ = std::make_shared<lake::Counters>();
  topics_ = std::make_shared<scan::Context>(context.instance.clusters(), context.cancellation, context.notice);
  tasks_ = std::make_shared<engine::TaskLedger>(topics_, files_);
}

Progress Counters::progress() const {
  const std::scoped_lock lock(mutex_);
  if (!topics_) return {};
  const scan::Counters& counters = topics_->counters();
  return {counters.records_read, counters.offsets_planned, counters.splits_done,
          std::max<std::uint64_t>(counters.splits_planned, counters.splits), tasks_->progress()};
}

Stats Counters::stats() const {
  const std::scoped_lock lock(mutex_);
  if (!topics_) return {};
  const scan::Counters& counters = topics_->counters();
  Stats stats{.records_read = counters.records_read,
              .bytes_fetched = counters.bytes_fetched,
              .splits = counters.splits,
              .bad_records = counters.bad_records + files_->bad_records,
              .files_read = files_->files_read,
              .row_groups_read = files_->row_groups_read,
              .tasks = tasks_->progress()};
  if (counters.read_directly) stats.reader = "direct";
  if (counters.read_by_librdkafka) stats.reader = "librdkafka";
  return stats;
}

}  // namespace dipper::execution
