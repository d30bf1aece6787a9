#include "engine/files/text/format.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "engine/duck/bridge.h"
#include "engine/files/text/writer.h"
#include "formats/hive/serdes.h"
#include "formats/json/json_format.h"
#include "lake/lines.h"

namespace dipper::engine::duck {
namespace {

constexpr std::int64_t kMaxSkippedLines = 100'000;

std::unique_ptr<formats::Format> line_format_of(std::string_view serde, const formats::Declaration& declaration) {
  for (const char* key : {"line.delim", "textinputformat.record.delimiter"}) {
    const auto end = find_property(declaration.properties, key);
    if (!end || end == "\n" || end == "\\n" || end == "10") continue;
    throw Error(ErrorCode::Unsupported, fmt::format("lines cannot be terminated by {}", excerpt(*end)),
                Hint{"leave that clause out: LF, CRLF and CR all end a line"});
  }
  if (serde == lake::kDelimitedSerde) return formats::make_lazy_simple_format(declaration);
  if (serde == lake::kCsvSerde) return formats::make_csv_format(declaration);
  if (serde == lake::kJsonSerde || serde == lake::kHcatalogJsonSerde) {
    return formats::make_json_format(declaration);
  }
  throw Error(ErrorCode::Unsupported, fmt::format("the SerDe {} is not supported for files", excerpt(serde)),
              Hint{"use STORED AS PARQUET, ROW FORMAT DELIMITED, or org.apache.hadoop.hive.serde2's OpenCSVSerde or "
                   "JsonSerDe"});
}

class TextEncoder final : public FileEncoder {
 public:
  TextEncoder(duckdb::ClientContext& client, const lake::Layout& layout)
      : layout_(layout),
        options_(layout.definition),
        cancellation_(RunningJob::of(client).job.context->cancellation()) {}

  void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const override {
    while (stored.data.size() < layout_.columns.size()) stored.data.emplace_back(rows.data[stored.data.size()]);
  }

  [[nodiscard]] std::unique_ptr<FileWriter> open(std::unique_ptr<storage::Writer> file) const override {
    return std::make_unique<TextWriter>(layout_, options_, std::move(file), cancellation_);
  }

 private:
  const lake::Layout& layout_;
  TextOptions options_;
  const Cancellation& cancellation_;
};

class TextFormat final : public FileFormat {
 public:
  TextFormat() : FileFormat({.stored_as = "TEXTFILE", .scan = kTextScan, .bytes_per_value = 10}) {}

  [[nodiscard]] std::vector<Field> columns(const lake::Definition& table) const override {
    return TextOptions(table).line_format->columns();
  }

  [[nodiscard]] bool matches_names(const lake::Definition& table) const override {
    return table.serde.ends_with(".JsonSerDe");
  }

  [[nodiscard]] std::string suffix(const lake::Definition& table, bool /*is_hidden*/) const override {
    return text_suffix(table.properties);
  }

  [[nodiscard]] bool probe(const lake::Table& table, const lake::DataFile& file) const override {
    lake::Lines(table.open(file), file.file.path, 0).next();
    return true;
  }

  void register_scan(duckdb::ExtensionLoader& loader) const override { register_text_scan(loader); }

  [[nodiscard]] const FilePlan& plan_in(const duckdb::FunctionData& data) const override { return text_plan(data); }

  [[nodiscard]] std::unique_ptr<FileEncoder> encoder(duckdb::ClientContext& client,
                                                     const lake::Layout& layout) const override {
    return std::make_unique<TextEncoder>(client, layout);
  }
};

}  // namespace

TextOptions::TextOptions(const lake::Definition& table)
    : line_format(line_format_of(table.serde, {table.columns, table.properties})),
      header_lines(integer_property(table.properties, "skip.header.line.count", 0, 0, kMaxSkippedLines)),
      footer_lines(integer_property(table.properties, "skip.footer.line.count", 0, 0, kMaxSkippedLines)) {}

const FileFormat& text_format() {
  static const TextFormat kFormat;
  return kFormat;
}

}  // namespace dipper::engine::duck
