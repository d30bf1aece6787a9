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

/// Drops records before they become rows: those that a later one of their key replaces, and those that a cheap look
/// shows to fail the plan's filter. The plan's table must outlive it. Not thread-safe.
class Selection {
 public:
  Selection(const Plan& plan, const RowBuilder& rows, const Cancellation& cancellation);

  /// What the reader must give.
  [[nodiscard]] const kafka::Needs& needs() const { return needs_; }
  /// Takes up to kBatchRows records of a partition, in order.
  std::span<kafka::Record> apply(std::int32_t partition, std::span<kafka::Record> records);

 private:
  /// Rests a step for a while when it drops too few records to pay for itself.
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
  /// The part of the list that was last looked at: its offsets within these.
  kafka::Split window_;
  std::vector<std::int64_t> in_window_;
};

}  // namespace dipper::scan
