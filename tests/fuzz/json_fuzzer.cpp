// A byte of options and four that choose what is read, then a record on each line. A layout is learned from those
// before the first empty line. Layouts and the token index must give what simdjson gives.
#include <array>

#include "common/strings/text.h"
#include "formats/format.h"
#include "formats/json/path.h"
#include "formats/json/path_reader.h"
#include "hiveql/parser.h"
#include "rows.h"

namespace dipper::fuzz {
namespace {

using namespace formats;

enum JsonOption : std::uint8_t { Learns = 1, ByPaths = 2, Exact = 4, RefusesExtraKeys = 8, RefusesNested = 16 };

struct JsonInput {
  explicit JsonInput(std::string_view input) : options(take_choice(input)), left_out(take_choice(input, 4)) {
    for (const std::string_view line : split(input, '\n')) {
      if (records.size() == kMostRecords) break;
      records.push_back(buffers.emplace_back(padded(line, "}\":7\\ ,]"[options >> 5])).view());
    }
  }

  static constexpr std::size_t kMostRecords = 16;
  std::uint64_t options;
  std::uint64_t left_out;
  std::vector<Buffer> buffers;
  std::vector<std::string_view> records;
};

std::vector<std::string_view> cycled(std::span<const std::string_view> records, std::size_t count) {
  std::vector<std::string_view> run;
  while (!records.empty() && run.size() < count) run.push_back(records[run.size() % records.size()]);
  return run;
}

/// `expected` has each record's row, and `usual` the records that have no faults.
void check_shortcuts(const JsonInput& input, Decoder& decoder, Rows rows, const std::vector<std::string>& expected,
                     const std::vector<std::string_view>& usual) {
  // A decoder learns only after 1,024 records, and from the last of them, so the first are the least that it counts.
  if ((input.options & Learns) != 0 && !usual.empty()) {
    const Buffer filler = padded(R"({"n":0})", ' ');
    rows.add(decoder, std::vector(960, filler.view()));
    rows.add(decoder, cycled(usual, 80));
  }
  // A layout serves only runs of several records.
  const std::vector<std::string_view> run = cycled(input.records, std::max<std::size_t>(input.records.size() + 6, 8));
  const std::size_t first = rows.add(decoder, run);
  for (std::size_t index = 0; index < run.size(); ++index) {
    require_same(rows.text(first + index), expected[index % expected.size()], "shortcuts change no row");
  }
}

void check_columns(const JsonInput& input) {
  static const Cancellation kNeverCancelled;
  static const Type kTable = hiveql::parse_type(
      "struct<n:int,s:string,d:double,b:boolean,e:decimal(9,2),t:timestamp,v:varchar(3),y:binary,"
      "r:struct<id:bigint,a_key_that_is_longer_than_two_vectors_of_16:tinyint,g:struct<f:float,day:date>>,"
      "a:array<struct<s:string,i:array<int>>>,m:map<string,string>>");
  Properties properties;
  if ((input.options & Exact) != 0) properties["dipper.json.exact"] = "true";
  if ((input.options & RefusesExtraKeys) != 0) properties["text.ignore.extra.fields"] = "false";
  if ((input.options & RefusesNested) != 0) properties["json.stringify.complex.fields"] = "false";
  const auto format = make_format({kTable.fields, properties}, kNeverCancelled);
  properties["dipper.kafka.shortcuts"] = "false";
  const auto plain_format = make_format({kTable.fields, properties}, kNeverCancelled);

  std::uint64_t bits = input.left_out;
  const Projection projection = projection_of(kTable, bits);
  Rows plain(types_of(kTable.fields), projection);
  plain.add(*plain_format->decoder(kNeverCancelled), input.records);
  std::vector<std::string> expected;
  std::vector<std::string_view> usual;
  const auto lessons = std::ranges::find(input.records, "") - input.records.begin();
  for (std::size_t row = 0; row < input.records.size(); ++row) {
    expected.push_back(plain.text(row));
    if (std::cmp_less(row, lessons) && !plain.has_faults(row)) usual.push_back(input.records[row]);
  }
  check_shortcuts(input, *format->decoder(kNeverCancelled), {types_of(kTable.fields), projection}, expected, usual);
}

void check_paths(const JsonInput& input) {
  std::vector<json::PathSpec> paths{{"n", true}};
  std::uint64_t bits = input.left_out;
  for (const char* path : {"$.s", "$.d", "$.r.id", "$.r.g.f", "$.m.x", "$.r", "$.a[1].s", "$.a[0].i[2]", "$.a.s"}) {
    if ((std::exchange(bits, bits >> 1) & 1) == 0) paths.push_back({path});
  }
  std::vector<std::string> expected;
  for (const std::string_view record : input.records) {
    const auto root = json::parse_document(utf8::repair(record));
    std::string& row = expected.emplace_back();
    for (const auto& [text, is_key] : paths) {
      const auto found = root ? (is_key ? json::Path::of_key(text) : json::Path(text)).find(*root) : std::nullopt;
      found ? print_json_string(row += ' ', *found) : static_cast<void>(row += " null");
    }
  }
  check_shortcuts(input, *json::make_path_decoder(paths),
                  {std::vector<Type>(paths.size(), Kind::String), Projection::whole()}, expected,
                  {input.records.begin(), std::ranges::find(input.records, "")});
}

void parse_json(std::string_view bytes) {
  const JsonInput input(bytes);
  if (!input.records.empty()) (input.options & ByPaths) != 0 ? check_paths(input) : check_columns(input);
}

std::vector<std::string> json_seeds() {
  constexpr std::array kRecords{
      R"({"n":1,"s":"a","d":1.5,"b":true}
{"n":-22,"s":"b\n\u00e9","d":2e3,"b":false}

{"n":3,"s":"é語","d":null,"b":true})",
      R"({"e": 1.25, "t": "2024-01-02 03:04:05.6", "v": "abcd", "y": "YWI=", "z": [1, {"k": "\\"}]}
{"e": "7", "t": 1700000000000, "z": {}}

{"E": 1.25, "_col0": 4, "v": 12, "y": null})",
      R"({"z":"fixed text that never varies","r":{"id":1,"a_key_that_is_longer_than_two_vectors_of_16":2,"g":null}}
{"z":"fixed text that never varies","r":{"id":90000000000,"g":{"f":0.5,"day":"2024-02-29"}},"n":5}

{"z":"fixed text that never varies","r":{"id":7,"g":{"f":-1,"day":"2023-02-29"}},"n":6})",
      R"({"a":[{"s":"\ud83d\ude00","i":[1,2,3]},{"s":"b","i":[]}],"m":{"x":"1","y":[2]},"n":1}
{"a":[],"m":{"x":null},"n":2}

{"a":[null],"m":{"x":"1","x":"2"},"n":3})"};
  std::vector<std::string> seeds;
  for (const std::string records : kRecords) {
    for (const char options : {'\0', '\1', '\2', '\3'}) {
      seeds.push_back(options + std::string(4, '\0') + records);
      // Without arrays and maps, which a layout leaves to the token index.
      seeds.push_back(options + std::string("\xE0\xC1\0\0", 4) + records);
    }
  }
  return seeds;
}

const Target kJson("json", json_seeds, parse_json);

}  // namespace
}  // namespace dipper::fuzz
