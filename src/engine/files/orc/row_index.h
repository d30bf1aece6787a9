#pragma once

#include <map>
#include <orc/Reader.hh>
#include <string>
#include <vector>

#include "engine/files/orc/metadata.h"
#include "engine/files/orc/statistics.h"

namespace dipper::engine::duck::orcfile {

/// The statistics and Bloom filters of a stripe's row groups. A column's are read when they are first needed. The
/// arguments must outlive it. Calls throw Malformed and the library's exceptions. Not thread-safe.
class RowIndex {
 public:
  RowIndex(const storage::Reader& file, const Tail& tail, const StripeFooter& footer, const orc::Reader& reader,
           std::uint64_t groups)
      : file_(file), tail_(tail), footer_(footer), reader_(reader), groups_(groups) {}

  /// Whether the library can find each row group of the column.
  [[nodiscard]] bool covers(std::uint32_t column) { return !entries_of(column).empty(); }
  [[nodiscard]] Statistics statistics(std::uint32_t column, std::uint64_t group);
  /// Null if there is none.
  [[nodiscard]] const orc::BloomFilter* bloom_filter(std::uint32_t column, std::uint64_t group);

 private:
  /// The first field of each message in the column's stream. Empty unless there is one stream, with one for each group.
  [[nodiscard]] std::vector<std::string> read_entries(std::uint32_t column, orc::StreamKind kind) const;
  const std::vector<std::string>& entries_of(std::uint32_t column);

  const storage::Reader& file_;
  const Tail& tail_;
  const StripeFooter& footer_;
  const orc::Reader& reader_;
  std::uint64_t groups_;
  std::map<std::uint32_t, std::vector<std::string>> entries_;
  std::map<std::uint32_t, orc::BloomFilterIndex> bloom_filters_;
};

}  // namespace dipper::engine::duck::orcfile
