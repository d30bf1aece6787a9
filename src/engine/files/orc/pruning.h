#pragma once

#include <cstdint>
#include <functional>
#include <orc/BloomFilter.hh>
#include <vector>

#include "engine/files/orc/matching.h"
#include "engine/files/orc/statistics.h"

namespace dipper::engine::duck::orcfile {

/// What is known of some rows of a file: all of them, a stripe or a row group.
struct Evidence {
  std::uint64_t rows = 0;
  /// A column's statistics, by its id. They are blank if the file has none.
  std::function<Statistics(std::uint32_t)> statistics;
  /// A column's Bloom filter, or null. Unset except for a row group.
  std::function<const orc::BloomFilter*(std::uint32_t)> bloom_filter;
  /// Whether the rows' writer is known to have been in UTC.
  bool is_utc = false;
};

/// Decides which rows of one file a scan's filters may pass. The arguments must outlive it. Thread-safe.
class Pruner {
 public:
  Pruner(const SplitRequest& request, const Tail& tail, const std::vector<Match>& matches, bool is_julian);

  [[nodiscard]] bool has_filters() const { return !filtered_.empty(); }
  /// False only if none of the rows can pass. Throws Malformed.
  [[nodiscard]] bool may_pass(const Evidence& evidence) const;

 private:
  struct Facts;

  [[nodiscard]] Facts facts_of(const Match& match, const Evidence& evidence) const;
  void add_bounds(const Match& match, const Statistics& statistics, bool is_utc, Facts& facts) const;
  [[nodiscard]] bool may_pass(const duckdb::TableFilter& filter, const Match& match, const Facts& facts,
                              const Evidence& evidence) const;
  [[nodiscard]] bool may_compare(duckdb::ExpressionType sign, const duckdb::Value& constant, const Match& match,
                                 const Facts& facts, const Evidence& evidence) const;
  [[nodiscard]] bool may_hold(const Key& key, const Match& match, const Evidence& evidence) const;

  const SplitRequest& request_;
  const Tail& tail_;
  const std::vector<Match>& matches_;
  bool is_julian_;
  bool trusts_bloom_filters_;
  /// The table's columns that have a filter.
  std::vector<std::size_t> filtered_;
};

}  // namespace dipper::engine::duck::orcfile
