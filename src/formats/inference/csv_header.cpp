#include "formats/inference/csv_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/inference/csv_cells.h"

namespace dipper::formats::inference {
namespace {

constexpr std::string_view kDigits = "0123456789";

constexpr auto kUsualHeadings = std::to_array<std::string_view>(
    {"account",  "address", "category",    "city",   "code",    "col",      "column", "comment", "country",
     "customer", "date",    "description", "email",  "field",   "id",       "ids",    "key",     "label",
     "name",     "names",   "note",        "number", "product", "region",   "sku",    "state",   "status",
     "text",     "title",   "type",        "url",    "user",    "username", "uuid",   "value",   "word"});

/// Such as an id or an e-mail address.
bool is_code(const std::string& text) { return text.find_first_of("0123456789@") != std::string::npos; }

bool is_year(const std::string& text) {
  const int year = parse_number<int>(text).value_or(0);
  return year >= 1900 && year <= 2100;
}

enum class Evidence : std::uint8_t { None, Data, Header };

/// What one column says about its first value.
Evidence evidence_of(const std::string& first, const Cells& below) {
  if (is_blank_cell(first)) return Evidence::None;
  if (is_typed_value(first)) {
    return is_year(first) && !below.empty() && std::ranges::none_of(below, is_year) ? Evidence::None : Evidence::Data;
  }
  const auto has_its_stem = [stem = trim_end(first, kDigits), &first](const std::string& text) {
    return text == first || (stem.size() < first.size() && trim_end(text, kDigits) == stem);
  };
  if (std::ranges::any_of(below, has_its_stem)) return Evidence::Data;
  if (first.find('@') != std::string::npos && !first.starts_with('@')) return Evidence::Data;
  if (is_usual_heading(first) || 2 * std::ranges::count_if(below, is_typed_value) > std::ssize(below)) {
    return Evidence::Header;
  }
  if (below.empty() || !std::ranges::all_of(below, is_code)) return Evidence::None;
  if (!is_code(first)) return Evidence::Header;
  const auto has_its_size = [&](const std::string& text) { return text.size() == first.size(); };
  return std::ranges::any_of(below, has_its_size) ? Evidence::Data : Evidence::None;
}

std::string tidy_heading(const std::string& heading) {
  constexpr std::size_t kMaxCharacters = 120;
  std::string name;
  for (const char c : lower(utf8::repair(heading))) {
    const bool is_gap = static_cast<unsigned char>(c) <= ' ';
    if (is_gap && !name.ends_with(' ')) name += ' ';
    if (!is_gap) name += c == '`' ? '_' : c;
  }
  return std::string(trim(utf8::prefix(name, kMaxCharacters)));
}

}  // namespace

bool is_usual_heading(const std::string& text) {
  const std::string word = lower(trim_end(text, "0123456789_ "));
  return std::ranges::binary_search(kUsualHeadings, std::string_view(word).substr(word.find_last_of("_ -.#") + 1));
}

Heading judge_header(std::span<const Cells> rows) {
  const Cells& first = rows[0];
  std::map<Evidence, int> votes;
  for (std::size_t column = 0; column < first.size(); ++column) {
    Cells below;
    for (const Cells& row : rows.subspan(1)) {
      // Files that were joined end to end repeat their header.
      const bool repeats = row == first && (first.size() > 1 || is_usual_heading(first[0]));
      if (column < row.size() && !is_blank_cell(row[column]) && !repeats) below.push_back(row[column]);
    }
    ++votes[evidence_of(first[column], below)];
  }
  if (votes[Evidence::Data] > votes[Evidence::Header]) return Heading::No;
  if (votes[Evidence::Header] > 0) return votes[Evidence::Data] == 0 ? Heading::Yes : Heading::Perhaps;
  const auto is_value = [](const std::string& text) { return is_blank_cell(text) || is_typed_value(text); };
  return std::ranges::all_of(first, is_value) ? Heading::No : Heading::Perhaps;
}

std::vector<std::string> column_names(const Cells& headings, std::size_t width) {
  std::vector<std::string> names;
  for (std::size_t column = 0; column < width; ++column) {
    const std::string name = column < headings.size() ? tidy_heading(headings[column]) : "";
    names.push_back(name.empty() ? fmt::format("_c{}", column) : name);
  }
  // A repeated name gets a number that no heading has. Every scan of files has a column `input__file__name`.
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, int> uses{{"input__file__name", 1}};
  for (std::string& name : names) {
    int& count = uses[name];
    if (++count == 1) continue;
    while (!taken.insert(fmt::format("{}_{}", name, count)).second) ++count;
    name = fmt::format("{}_{}", name, count);
  }
  return names;
}

}  // namespace dipper::formats::inference
