#include "lake/layout.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "formats/hive/serdes.h"
#include "formats/json/json_format.h"

namespace dipper::lake {
namespace {

constexpr std::int64_t kMaxSkippedLines = 100'000;

std::unique_ptr<formats::Format> text_format(std::string_view serde, const formats::Declaration& declaration) {
  for (const char* key : {"line.delim", "textinputformat.record.delimiter"}) {
    const auto end = find_property(declaration.properties, key);
    if (!end || end == "\n" || end == "\\n" || end == "10") continue;
    throw Error(ErrorCode::Unsupported, fmt::format("lines cannot be terminated by {}", excerpt(*end)),
                Hint{"leave that clause out: LF, CRLF and CR all end a line"});
  }
  if (serde == kDelimitedSerde) return formats::make_lazy_simple_format(declaration);
  if (serde == "org.apache.hadoop.hive.serde2.OpenCSVSerde") return formats::make_csv_format(declaration);
  if (serde == kJsonSerde || serde == "org.apache.hive.hcatalog.data.JsonSerDe") {
    return formats::make_json_format(declaration);
  }
  throw Error(ErrorCode::Unsupported, fmt::format("the SerDe {} is not supported for files", excerpt(serde)),
              Hint{"use STORED AS PARQUET, ROW FORMAT DELIMITED, or org.apache.hadoop.hive.serde2's OpenCSVSerde or "
                   "JsonSerDe"});
}

}  // namespace

Layout::Layout(Definition of)
    : definition(std::move(of)),
      name(definition.name),
      columns(definition.columns),
      keys(definition.keys),
      file_bytes(integer_property(definition.properties, "dipper.file.bytes", 128 << 20, 1, INT64_MAX)),
      text(definition.serde == kParquetSerde
               ? nullptr
               : text_format(definition.serde, {definition.columns, definition.properties})),
      header_lines(integer_property(definition.properties, "skip.header.line.count", 0, 0, kMaxSkippedLines)),
      footer_lines(integer_property(definition.properties, "skip.footer.line.count", 0, 0, kMaxSkippedLines)),
      bad_records(static_cast<BadRecords>(
          choice_property(definition.properties, "dipper.bad.records", {"fail", "null", "skip"}))),
      by_position(boolean_property(definition.properties, "parquet.column.index.access", false)),
      zone(formats::TimeZone::named(find_property(definition.properties, "hive.local.time.zone").value_or("UTC"))) {
  const std::initializer_list<std::string_view> codecs{"snappy", "zstd", "gzip", "lz4_raw", "uncompressed"};
  compression = std::data(codecs)[choice_property(definition.properties, "parquet.compression", codecs)];
  if (text) columns = text->columns();
  for (const Field& key : keys) {
    if (!key.type.is_nested() && !key.type.is_void() && !key.type.is_interval() && key.type.kind != Kind::Binary) {
      continue;
    }
    throw Error(ErrorCode::WrongType,
                fmt::format("the partition key `{}` cannot have the type {}", key.name, key.type.name()),
                Hint{"use text, a number, a boolean, a date or a time"});
  }
}

std::vector<Field> Layout::all_columns() const {
  std::vector<Field> all = columns;
  all.insert(all.end(), keys.begin(), keys.end());
  return all;
}

}  // namespace dipper::lake
