#include "formats/json/layout.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/text.h"

namespace dipper::formats::json {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

/// The size of the scalar that valid JSON without escapes begins with, or 0.
std::size_t scalar_size(std::string_view rest) {
  if (rest.starts_with('"')) return rest.find('"', 1) + 1;
  return std::min(rest.find_first_of("{}[]:,\" \t\r\n"), rest.size());
}

}  // namespace

/// Takes a valid object. Empty if it is nested, repeats a column, or has an escape or a space before a colon.
std::optional<RecentLayouts::Known> RecentLayouts::layout_of(std::string_view record, KeyIndex& keys) const {
  if (record.size() > Layout::kMaxRecordBytes || record.find('\\') != std::string_view::npos) return std::nullopt;
  Known known{{}, std::vector(column_count_, kAbsent)};
  Layout& layout = known.layout;
  const auto add = [&](std::string_view fixed, std::size_t anchor) {
    layout.parts.emplace_back(fixed, anchor);
    layout.marks += std::ranges::count_if(fixed, [](unsigned char byte) { return byte == '"' || byte < ' '; });
    layout.has_long_part |= fixed.size() > Layout::kHeadBytes;
  };
  for (std::size_t open = 0; (open = record.find('"')) != std::string_view::npos;) {
    const std::size_t close = record.find('"', open + 1);
    if (close == std::string_view::npos || !record.substr(close).starts_with("\":")) return std::nullopt;
    const std::string_view key = record.substr(open + 1, close - open - 1);
    const std::size_t column = keys.find(key, [&] { return key; });
    if (column != KeyIndex::kNoField && std::exchange(known.parts[column], layout.parts.size()) != kAbsent) {
      return std::nullopt;
    }
    const std::size_t start = std::min(record.find_first_not_of(kSpaces, close + 2), record.size());
    const std::size_t size = scalar_size(record.substr(start));
    // A parser passes over the values that nobody wants, so only here is it known that this one ends where it should.
    const std::string_view next = trim(record.substr(start + size), kSpaces);
    if (size == 0 || (!next.starts_with(',') && next != "}")) return std::nullopt;
    add(record.substr(0, start), close);
    record.remove_prefix(start + size);
  }
  add(record, record.size());
  return layout.parts.size() > 1 ? std::optional(std::move(known)) : std::nullopt;
}

void RecentLayouts::note_miss() {
  constexpr std::size_t kPatience = 8;
  constexpr std::size_t kLongestRest = 4096;
  if (++misses_in_a_row_ > kPatience) resting_for_ = std::min(misses_in_a_row_ * misses_in_a_row_, kLongestRest);
}

void RecentLayouts::learn(std::string_view record, KeyIndex& keys) {
  constexpr std::size_t kMaxLayouts = 4;
  // A full set gives way only after two misses in a row, since one is often a mere escape in a string.
  if (resting_for_ > 0 || (misses_in_a_row_ < 2 && known_.size() == kMaxLayouts)) return;
  std::optional<Known> known = layout_of(record, keys);
  if (!known) return;
  if (known_.size() == kMaxLayouts) known_.pop_back();
  known_.insert(known_.begin(), std::move(*known));
}

}  // namespace dipper::formats::json
