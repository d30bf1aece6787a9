#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "scan/plan.h"
#include "scan/prefilter.h"
#include "scan/record_filter.h"

namespace dipper::scan {

/// Drops a record before it becomes a row if a later record with its key replaces it, or if a cheap test shows that it
/// fails the plan's filter. The plan's table must outlive the selection. Not thread-safe.
class Selection {
 public:
  Selection(const Plan& plan, const RowBuilder& rows, const Cancellation& cancellation);

  /// The parts of each record that the reader must fetch.
  [[nodiscard]] const kafka::Needs& needs() const { return needs_; }
  /// Filters up to kBatchRows records of one partition, which must be in offset order.
  std::span<kafka::Record> apply(std::int32_t partition, std::span<kafka::Record> records);

 private:
  /// Skips a filtering step for a while when the step drops too few records to be worth its cost.
  class Payoff {
   public:
    template <typename Step>
    std::span<kafka::Record> apply(std::span<kafka::Record> records, Step step);

   private:
    std::size_t seen_ = 0;
    std::size_t kept_ = 0;
    std::size_t resting_for_ = 0;
  };

  bool is_latest(std::int32_t partition, std::int64_t offset);

  kafka::Needs needs_;
  std::optional<Prefilter> prefilter_;
  Payoff prefilter_payoff_;
  std::optional<RecordFilter> filter_;
  Payoff filter_payoff_;
  bool settles_prefilter_ = false;

  std::shared_ptr<const OffsetList> latest_;
  std::optional<RecordFilter> key_filter_;
  /// A cache of `latest_`: `in_window_` holds the listed offsets that lie within `window_`.
  kafka::Split window_;
  std::vector<std::int64_t> in_window_;
};

}  // namespace dipper::scan
