#include "engine/files/text/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "formats/hive/serdes.h"
#include "formats/inference/csv_format.h"
#include "formats/json/json_format.h"
#include "formats/text/transcoder.h"
#include "settings/text_files.h"
#include "settings/topics.h"

namespace dipper::engine::duck {
namespace {

constexpr std::int64_t kMaxSkippedLines = 100'000;

struct TextSerde {
  /// How the class name ends. The first that fits wins.
  std::string_view ending;
  TextOptions::Syntax syntax;
  std::unique_ptr<formats::Format> (*make)(const formats::Declaration&);
};

constexpr auto kTextSerdes = std::to_array<TextSerde>({
    {".LazySimpleSerDe", TextOptions::Syntax::Delimited, formats::make_lazy_simple_format},
    {".MultiDelimitSerDe", TextOptions::Syntax::Delimited, formats::make_multi_delimit_format},
    {".OpenCSVSerde", TextOptions::Syntax::Csv, formats::make_csv_format},
    {".RegexSerDe", TextOptions::Syntax::Regex, formats::make_regex_format},
    {".jsonserde.JsonSerDe", TextOptions::Syntax::Json, formats::make_openx_json_format},
    {".JsonSerDe", TextOptions::Syntax::Json, formats::make_json_format},
});

const TextSerde& text_serde(std::string_view name) {
  const std::span<const std::string_view> known = lake::storage_format_of(lake::kDelimitedSerde).serdes;
  if (std::ranges::count(known, name) > 0) {
    return *std::ranges::find_if(kTextSerdes, [&](const TextSerde& each) { return name.ends_with(each.ending); });
  }
  throw Error(ErrorCode::Unsupported, fmt::format("the SerDe {} is not supported for files", excerpt(name)),
              suggest(name, {known.begin(), known.end()},
                      "use STORED AS PARQUET, ROW FORMAT DELIMITED, or org.apache.hadoop.hive.serde2's OpenCSVSerde, "
                      "JsonSerDe, RegexSerDe or MultiDelimitSerDe"));
}

std::unique_ptr<formats::Format> line_format_of(const lake::Definition& table, bool is_sequence) {
  formats::Declaration declaration{table.columns, table.properties};
  if (is_sequence) return text_serde(table.serde).make(declaration);
  declaration.properties.erase(std::string(formats::kEncodingKey));
  for (const char* key : {"line.delim", "textinputformat.record.delimiter"}) {
    const auto end = find_property(table.properties, key);
    if (!end || end == "\n" || end == "\\n" || end == "10") continue;
    throw Error(ErrorCode::Unsupported, fmt::format("lines cannot be terminated by {}", excerpt(*end)),
                Hint{"leave that clause out: LF, CRLF and CR all end a line"});
  }
  if (table.properties.contains(kSniffedKey) && table.serde == lake::kCsvSerde) {
    return formats::inference::make_inferred_csv_format(declaration);
  }
  return text_serde(table.serde).make(declaration);
}

TextOptions::HeaderMatch header_match_of(const Properties& properties) {
  // The last column must stay the last field.
  if (boolean_property(properties, "serialization.last.column.takes.rest", false)) {
    return TextOptions::HeaderMatch::Position;
  }
  return static_cast<TextOptions::HeaderMatch>(settings::kHeaderMatch.index(properties));
}

}  // namespace

TextOptions::TextOptions(const lake::Definition& table)
    : is_sequence(find_property(table.properties, lake::kInputFormatKey) == lake::kSequenceInputFormat),
      syntax(text_serde(table.serde).syntax),
      line_format(line_format_of(table, is_sequence)),
      encoding(is_sequence ? "" : formats::Transcoder(table.properties).charset().value_or("")),
      header_lines(integer_property(table.properties, "skip.header.line.count", 0, 0, kMaxSkippedLines)),
      footer_lines(integer_property(table.properties, "skip.footer.line.count", 0, 0, kMaxSkippedLines)),
      header_match(header_match_of(table.properties)),
      keeps_malformed(!settings::kBadRecords.is_given(table.properties) &&
                      (syntax == Syntax::Regex ||
                       (syntax == Syntax::Json && boolean_property(table.properties, "ignore.malformed.json", false)))),
      is_sniffed(table.properties.contains(kSniffedKey)) {}

}  // namespace dipper::engine::duck
