#include "engine/files/orc/row_index.h"

#include <algorithm>

namespace dipper::engine::duck::orcfile {

std::vector<std::string> RowIndex::read_entries(std::uint32_t column, orc::StreamKind kind) const {
  const auto is_it = [&](const Stream& stream) { return stream.column == column && stream.kind == kind; };
  if (std::ranges::count_if(footer_.streams, is_it) != 1) return {};
  const Stream& stream = *footer_.find(column, kind);
  const std::string index = tail_.packing.unpack(read_bytes(file_, stream.offset, stream.bytes));
  const std::vector<std::string_view> entries = Message(index).all(1);
  if (entries.size() != groups_) return {};
  return {entries.begin(), entries.end()};
}

const std::vector<std::string>& RowIndex::entries_of(std::uint32_t column) {
  if (!entries_.contains(column)) entries_[column] = read_entries(column, orc::StreamKind_ROW_INDEX);
  return entries_[column];
}

Statistics RowIndex::statistics(std::uint32_t column, std::uint64_t group) {
  const std::vector<std::string>& entries = entries_of(column);
  return entries.empty() ? Statistics() : Statistics::parse(Message(entries[group]).bytes(2).value_or(""));
}

const orc::BloomFilter* RowIndex::bloom_filter(std::uint32_t column, std::uint64_t group) {
  if (!bloom_filters_.contains(column)) {
    // The library divides by a filter's size.
    const auto is_usable = [](const std::string& entry) {
      constexpr std::uint64_t kMaxHashes = 100;
      const Message filter(entry);
      return !filter.bytes(3).value_or("").empty() && filter.number(1) <= kMaxHashes;
    };
    const std::vector<std::string> entries = read_entries(column, orc::StreamKind_BLOOM_FILTER_UTF8);
    const bool has_filters = !entries.empty() && std::ranges::all_of(entries, is_usable);
    bloom_filters_[column] = has_filters ? reader_.getBloomFilters(0, {column})[column] : orc::BloomFilterIndex();
  }
  const auto& filters = bloom_filters_[column].entries;
  return group < filters.size() ? filters[group].get() : nullptr;
}

}  // namespace dipper::engine::duck::orcfile
