#include "formats/hive/separated.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::formats {

std::string_view SeparatedFormat::separator_in(std::span<const std::string_view> rows) const {
  const std::string_view whole = field_separator();
  const std::string_view first = utf8::prefix(whole, 1);
  if (first.size() == whole.size()) return whole;
  const std::size_t repeats = count_fields(whole, first) - 1;
  bool has_first_alone = false;
  for (const std::string_view row : rows) {
    const std::size_t by_whole = count_fields(row, whole);
    const std::size_t by_first = count_fields(row, first);
    if (by_whole >= columns().size()) return whole;
    has_first_alone |= by_first - 1 > (by_whole - 1) * repeats;
  }
  return has_first_alone ? first : whole;
}

std::optional<std::string> announced_separator(std::string_view line) {
  constexpr std::string_view kStart = "sep=";
  if (line.size() > 2 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  if (!equals_ignoring_case(line.substr(0, kStart.size()), kStart)) return std::nullopt;
  const std::string_view mark = line.substr(kStart.size());
  if (utf8::length(mark) != 1 || is_letter(mark[0]) || is_digit(mark[0]) || mark == "\"") return std::nullopt;
  return std::string(mark);
}

std::size_t count_fields(std::string_view text, std::string_view separator) {
  std::size_t count = 1;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; ++count) {
    at = text.find(separator, at + separator.size());
  }
  return count;
}

Fault too_many_fields(std::string_view row) {
  return {std::nullopt, fmt::format("the row {} has more fields than the header, so its last fields are ignored; a "
                                    "field that holds the separator needs quotes",
                                    excerpt(row))};
}

}  // namespace dipper::formats
