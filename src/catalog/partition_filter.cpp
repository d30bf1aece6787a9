#include "catalog/partition_filter.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"

namespace dipper::catalog {
namespace {

bool is_like(const std::string& text, std::string pattern) {
  for (const char* special : {"\\", "*", "?", "["}) pattern = filled(pattern, special, std::string("\\") + special);
  return fnmatch(filled(pattern, ".\\*", "*").c_str(), text.c_str(), 0) == 0;
}

bool is_plain_date(std::string text) {
  std::ranges::replace_if(text, is_digit, '0');
  return text == "0000-00-00";
}

}  // namespace

bool KeyTest::passes(std::span<const std::string> values) const {
  const auto part_passes = [&](const KeyTest& part) { return part.passes(values); };
  if (op == Operator::And) return std::ranges::all_of(parts, part_passes);
  if (op == Operator::Or) return std::ranges::any_of(parts, part_passes);
  if (key >= values.size()) return true;
  if (op == Operator::Like) return is_like(values[key], value);
  std::strong_ordering side = values[key] <=> value;
  if (order == Order::Date && !(is_plain_date(values[key]) && is_plain_date(value))) return true;
  if (order == Order::Integer) {
    const auto own = parse_number<std::int64_t>(values[key]);
    const auto bound = parse_number<std::int64_t>(value);
    if (!own || !bound) return true;
    side = *own <=> *bound;
  }
  const std::array outcomes{std::is_eq(side),   std::is_neq(side), std::is_lt(side),
                            std::is_lteq(side), std::is_gt(side),  std::is_gteq(side)};
  return outcomes.at(static_cast<std::size_t>(op) - static_cast<std::size_t>(Operator::Equal));
}

}  // namespace dipper::catalog
