#include "engine/files/text/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/printer.h"

namespace dipper::engine::duck {
namespace {

std::string alter_table(const lake::Layout& layout) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(layout.name, '.')) parts.push_back(hiveql::quote_name(part));
  return "ALTER TABLE " + join(parts, ".");
}

}  // namespace

std::string statement_to_set(const lake::Layout& layout, std::string_view key, std::string_view value) {
  if (layout.definition.properties.contains(kSniffedKey)) return fmt::format("SET {}={}", key, value);
  return fmt::format("{} SET TBLPROPERTIES ('{}' = {})", alter_table(layout), key, hiveql::quote_string(value));
}

std::string separator_advice(const lake::Layout& layout, const TextOptions& options, char separator) {
  const char* key = options.syntax == TextOptions::Syntax::Csv ? "separatorChar" : "field.delim";
  return fmt::format("the fields seem to be separated by {}, not by {}; {} reads them so", excerpt({&separator, 1}),
                     excerpt(options.line_format->field_separator()), statement_to_set(layout, key, {&separator, 1}));
}

std::string type_advice(const lake::Layout& layout, const Field& column) {
  if (column.type.is_time()) {
    return fmt::format("give the pattern, as in {} if the day comes first, or with M/d/yyyy if the month does",
                       statement_to_set(layout, "timestamp.formats", "d/M/yyyy[ H:mm[:ss]]"));
  }
  return fmt::format("{0} CHANGE COLUMN {1} {1} STRING keeps the text{2}", alter_table(layout),
                     hiveql::quote_name(column.name),
                     column.type.is_text() ? "" : ", and serialization.null.format names a text that means NULL");
}

std::optional<char> likelier_separator(std::string_view row, std::string_view own, std::size_t width) {
  const std::size_t own_fields = formats::count_fields(row, own);
  if (own_fields >= width) return std::nullopt;
  const auto fields = [&](char separator) { return formats::count_fields(row, {&separator, 1}); };
  const char likely = std::ranges::max(kUsualSeparators, {}, fields);
  const bool is_part_of_own = own_fields > 1 && own.find(likely) != std::string_view::npos;
  return fields(likely) > own_fields && !is_part_of_own ? std::optional(likely) : std::nullopt;
}

}  // namespace dipper::engine::duck
