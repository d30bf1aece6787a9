#include "scan/selection.h"

#include <algorithm>
#include <utility>

namespace dipper::scan {
namespace {

/// A filter is tried on each record, so one that a join has made of thousands of tests would cost more than it saves.
bool is_short(const Predicate& predicate) {
  int room = 64;
  const std::function<bool(const Predicate&)> fits = [&](const Predicate& part) {
    return --room > 0 && std::ranges::all_of(part.children, fits);
  };
  return fits(predicate);
}

/// About how many values the scan decodes for a record beyond those that are tested.
std::size_t spared_values(const Plan& plan, std::span<const std::size_t> selected, const std::vector<Subject>& tested) {
  const Table& table = *plan.table;
  const auto is_untested = [&](const Subject& read) { return std::ranges::count(tested, read) == 0; };
  std::size_t count = std::ranges::count_if(plan.leaves, is_untested);
  for (const std::size_t column : selected) {
    if (table.metadata_at(column) || std::ranges::count(plan.leaves, column, &Subject::column) > 0) continue;
    if (is_untested({column})) count += std::max<std::size_t>(table.columns()[column].type.fields.size(), 1);
  }
  return count;
}

}  // namespace

Selection::Selection(const Plan& plan, const RowBuilder& rows, const Cancellation& cancellation)
    : latest_(plan.latest) {
  const Table& table = *plan.table;
  if (const Predicate keys = on_keys(plan.filter, table); latest_ && !keys.is_true() && is_short(keys)) {
    // The list is only right for the keys that were asked for.
    key_filter_.emplace(keys, table, cancellation);
  }
  if (!table.takes_shortcuts() || rows.judges_all()) return;
  if (!latest_) needs_.detail = rows.detail();
  if (needs_.detail != kafka::Needs::Detail::Whole || (plan.is_guarded && !is_short(plan.filter))) return;

  if (std::optional<Prefilter> prefilter = Prefilter::for_batches(plan.filter, table)) {
    needs_.may_match = [own = std::move(*prefilter)](std::string_view bytes) { return own.passes(bytes); };
  }
  prefilter_ = Prefilter::for_values(plan.filter, table);
  if (!is_short(plan.filter)) return;
  const std::vector<Subject>& tested = filter_.emplace(plan.filter, table, cancellation).subjects();
  // A prefilter sees the whole record, hidden columns included. If a bad record that passes the prefilter could fail
  // the query, the failure would reveal the record's text.
  settles_prefilter_ = plan.is_guarded && table.bad_records() == BadRecords::Fail && (prefilter_ || needs_.may_match);
  if (settles_prefilter_) return;
  if (tested.empty() || spared_values(plan, rows.selected(), tested) < 2) filter_.reset();
}

template <typename Step>
std::span<kafka::Record> Selection::Payoff::apply(std::span<kafka::Record> records, Step step) {
  constexpr std::size_t kTrial = 4096;
  constexpr std::size_t kRest = 32 * kTrial;
  if (resting_for_ > 0 || records.empty()) {
    resting_for_ -= std::min(resting_for_, records.size());
    return records;
  }
  seen_ += records.size();
  records = step();
  kept_ += records.size();
  if (seen_ >= kTrial && std::exchange(kept_, 0) > std::exchange(seen_, 0) / 3) resting_for_ = kRest;
  return records;
}

std::span<kafka::Record> Selection::apply(std::int32_t partition, std::span<kafka::Record> records) {
  if (latest_) {
    records = keep_records(records, [&](std::size_t index) {
      return records[index].value && is_latest(partition, records[index].offset);
    });
    if (key_filter_) records = key_filter_->apply(partition, records);
  }
  if (prefilter_) {
    const auto may_match = [&](std::size_t index) {
      return records[index].value && prefilter_->passes(*records[index].value);
    };
    records = prefilter_payoff_.apply(records, [&] { return keep_records(records, may_match); });
  }
  if (filter_ && settles_prefilter_) return filter_->apply_dropping_bad(partition, records);
  return filter_ ? filter_payoff_.apply(records, [&] { return filter_->apply(partition, records); }) : records;
}

bool Selection::is_latest(std::int32_t partition, std::int64_t offset) {
  if (partition != window_.partition || offset < window_.offsets.begin || offset >= window_.offsets.end) {
    in_window_ = latest_->from(partition, offset);
    window_ = {partition, {offset, in_window_.empty() ? INT64_MAX : in_window_.back() + 1}};
  }
  return std::ranges::binary_search(in_window_, offset);
}

}  // namespace dipper::scan
