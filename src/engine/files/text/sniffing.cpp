#include "engine/files/text/sniffing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/files/text/framing.h"
#include "formats/inference/columns.h"
#include "formats/text/transcoder.h"
#include "formats/vectors/cells.h"
#include "lake/text/signatures.h"
#include "settings/paths.h"
#include "storage/path.h"

namespace dipper::engine::duck {
namespace {

namespace inference = formats::inference;

Properties encoding_of(const Properties& settings) {
  return {{std::string(formats::kEncodingKey), settings::kPathEncoding.read(settings)}};
}

/// A comment or a cut record in the first line does not make CSV of a file that is named as JSON.
bool is_json_file(std::string_view start, std::string_view path) {
  const std::string_view name = storage::base_name(path);
  const bool is_named = name.find(".json") != std::string_view::npos || name.find(".ndjson") != std::string_view::npos;
  return inference::begins_as_json(start) ||
         (is_named && inference::begins_as_json(start.substr(start.find('\n') + 1)));
}

/// Takes the lines above the first row of data. Empty if the file is JSON.
std::optional<inference::CsvShape> take_shape(lake::Lines& lines, const std::string& path, const Properties& settings) {
  // The byte past the limit shows whether the file goes on.
  const std::string_view start = lines.window().peek(inference::kShapeBytes + 1);
  if (lake::begins_as_binary(start.substr(0, start.find('\n'))) ||
      (lake::begins_as_binary(start) && !formats::is_utf8(utf8::prefix(start, 256)))) {
    throw Error(ErrorCode::BadRecord, fmt::format("{} is not Parquet, ORC, Avro or text", utf8::repair(path)),
                Hint{"it may be damaged, or compressed in a way that Dipper does not read"});
  }
  if (is_json_file(start, path)) return std::nullopt;
  try {
    inference::CsvShape shape = inference::shape_of_csv(start, start.size() <= inference::kShapeBytes, settings);
    if (!formats::is_utf8(start.substr(0, shape.first_row))) {
      throw lake::unreadable_text(path, "has a header that is not UTF-8", Hint{encoding_advice()});
    }
    lines.window().skip(shape.first_row);
    return shape;
  } catch (const formats::Malformed& flaw) {
    throw lake::unreadable_text(path, flaw.what(), Hint{"CREATE EXTERNAL TABLE can describe such a file"});
  }
}

/// Passes whole rows to `take` until they add up to `bytes`. False if the file has more. The scan reports bad rows.
template <typename Take>
bool for_sampled_rows(lake::Lines& lines, Framing& framing, std::uint64_t bytes, const Cancellation& cancellation,
                      Take take) {
  const std::uint64_t begin = lines.window().offset();
  while (const std::optional<TextRow> row = framing.next(lines)) {
    cancellation.check();
    if (row->offset - begin > bytes) return false;
    if (row->flaw.empty() && !take(row->text)) framing.take_back(lines);
  }
  return true;
}

}  // namespace

SniffedText::SniffedText(std::unique_ptr<storage::Reader> file, std::string path, const Properties& settings)
    : path_(std::move(path)),
      lines_(std::move(file), path_,
             {.encoding = formats::Transcoder(encoding_of(settings)).charset().value_or(""),
              .is_glance = true,
              .is_sniffed = true}),
      shape_(take_shape(lines_, path_, settings)) {}

void TextSample::check_header(const SniffedText& file) {
  std::string& first = file.shape_->has_header ? with_header_ : without_header_;
  if (first.empty()) first = utf8::repair(file.path_);
  if (with_header_.empty() || without_header_.empty()) return;
  throw Error(ErrorCode::BadRecord,
              fmt::format("{} seems to have a header, but {} none", with_header_, without_header_),
              Hint{fmt::format("SET {}=true or false decides for all the files", settings::kPathHeader.key)});
}

void TextSample::add(SniffedText& file, std::uint64_t bytes, const Cancellation& cancellation) {
  is_json_ = file.is_json();
  if (is_json_) {
    const auto learn = [&](std::string_view row) { return json_.add(row); };
    const bool is_whole = for_sampled_rows(file.lines_, *json_framing(), bytes, cancellation, learn);
    if (!is_whole && unfinished_.empty()) unfinished_ = utf8::repair(file.path_);
    return;
  }
  check_header(file);
  const inference::CsvShape& shape = *file.shape_;
  if (shape.dialect.separator == ";") csv_.note_semicolons();
  std::vector<inference::SeenCells*> columns;
  for (const std::string& name : shape.names) columns.push_back(&csv_.column(name));
  formats::CsvRows rows({shape.dialect.separator}, columns.size());
  for_sampled_rows(file.lines_, *csv_framing(rows), bytes, cancellation, [&](std::string_view row) {
    if (shape.is_filler(row) || !rows.cut(row).empty()) return true;
    auto column = columns.begin();
    for (const formats::CsvRows::Cell& cell : rows.cells()) (*column++)->add(rows.text_of(cell));
    return true;
  });
}

void TextSample::define(lake::Definition& table, const NoticeSink& notice) const {
  table.properties.merge(encoding_of(table.properties));
  if (!is_json_) {
    inference::CsvTypes::Found found = csv_.found(table.properties);
    for (const std::string& doubt : found.doubts) notice(fmt::format("in {}, {}", table.name, doubt));
    table.serde = lake::kCsvSerde;
    table.columns = std::move(found.columns);
    table.properties[kSniffedKey] = found.styles;
    return;
  }
  const inference::Findings findings = json_.findings();
  if (findings.value.form != inference::Seen::Form::Object) return;
  if (findings.value.is_cut) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("the objects in {} have too many different keys", table.name),
                Hint{"CREATE EXTERNAL TABLE ... STORED AS JSONFILE reads the keys that it names"});
  }
  formats::Declaration declared = inference::declare(findings, {{"input__file__name", Kind::String}});
  table.serde = lake::kJsonSerde;
  table.columns = std::move(declared.columns);
  table.properties.merge(declared.properties);
  table.properties[kSniffedKey] = "";
  if (unfinished_.empty()) return;
  notice(
      fmt::format("the columns come from the start of {}, and a key that first appears later is left out; SET {}=0 "
                  "looks at all the rows",
                  unfinished_, settings::kPathSampleBytes.key));
}

Preamble sniffed_preamble(lake::Lines& lines, const std::string& path, const lake::Layout& layout) {
  const Properties& properties = layout.definition.properties;
  Preamble preamble{.shape = take_shape(lines, path, properties)};
  const Hint hint{"a pattern such as '*.csv' chooses the files of one kind"};
  if (!preamble.shape) throw lake::unreadable_text(path, "is JSON, but the other files are CSV", hint);
  preamble.dialect = preamble.shape->dialect;
  preamble.remark = preamble.shape->remark;
  std::map<std::string_view, std::size_t> places;
  for (const Field& column : layout.columns) places.emplace(column.name, places.size());
  const std::string& styles = properties.at(kSniffedKey);
  for (const std::string& name : preamble.shape->names) {
    const auto place = places.find(name);
    const bool is_column = place != places.end();
    if (!is_column && std::ranges::count(layout.keys, name, &Field::name) == 0) {
      throw lake::unreadable_text(
          path, fmt::format("has the column {}, which the sampled files lack", excerpt(name)),
          Hint{fmt::format("SET {}=0 finds the columns of all the files", settings::kPathSampleFiles.key)});
    }
    preamble.columns.push_back(is_column ? std::optional(place->second) : std::nullopt);
    preamble.dialect.styles += is_column ? styles.at(place->second) : static_cast<char>(inference::CellStyle::Plain);
  }
  return preamble;
}

std::string encoding_advice() {
  return fmt::format("SET {}=windows-1252 reads files in that encoding, or in any other that it names",
                     settings::kPathEncoding.key);
}

}  // namespace dipper::engine::duck
