#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/needle.h"
#include "scan/predicate.h"

namespace dipper::scan {

/// Tells from bytes that have not been decoded that they cannot meet a predicate, because they lack a text that it asks
/// for. kReadPadding readable bytes must follow those that it is given. Thread-safe.
class Prefilter {
 public:
  /// Empty if it would let everything through.
  static std::optional<Prefilter> for_values(const Predicate& predicate, const Table& table);
  /// The same for bytes that hold whole records, with their keys and headers.
  static std::optional<Prefilter> for_batches(const Predicate& predicate, const Table& table);

  [[nodiscard]] bool passes(std::string_view bytes) const;

 private:
  static Prefilter of(const Predicate& predicate, const Table& table);
  [[nodiscard]] bool passes_all() const { return !any_ && needles_.empty() && parts_.empty(); }
  [[nodiscard]] std::size_t searches() const;

  /// Whether one of the parts is enough. Otherwise it takes all of them, and all the needles.
  bool any_ = false;
  std::vector<formats::Needle> needles_;
  std::vector<Prefilter> parts_;
};

}  // namespace dipper::scan
