#pragma once

#include <cstdint>
#include <string>

#include "engine/dimension/steps.h"

namespace dipper::engine::dimension {

/// The steps for a table that has no rows, hidden events or erased keys yet. There is nothing to compare the results
/// with, so they are written as they come. Only busy keys need judging: those with several events, or with a delete.
class FirstSteps final : public Steps {
 public:
  using Steps::Steps;

  /// To hold as kBusyKeys. Give their number to `plan`, and if there are any, hold `judged` and run `find_clash`.
  [[nodiscard]] Translation busy_keys() const;
  void plan(std::uint64_t busy_keys) { busy_keys_ = busy_keys; }

  /// One row of five BIGINTs: the keys that are inserted, updated and unchanged, then how many rows `rows` and `events`
  /// give.
  [[nodiscard]] Translation totals() const;
  /// The table's rows, in the order of their keys.
  [[nodiscard]] Translation rows() const;
  /// The hidden table's rows.
  [[nodiscard]] Translation events() const;

 private:
  [[nodiscard]] std::string all_events() const override;
  /// The batch's events, in a join of this kind with the busy keys.
  [[nodiscard]] std::string joined_to_busy(std::string_view kind) const;
  /// The verdicts on the keys that are not busy.
  [[nodiscard]] std::string lone() const;
  /// A query of the verdicts on all keys.
  [[nodiscard]] std::string of_verdicts(const std::string& items, std::string_view condition) const;

  std::uint64_t busy_keys_ = 0;
};

}  // namespace dipper::engine::dimension
