#include <boost/algorithm/hex.hpp>

#include "common/strings/utf8.h"
#include "formats.h"
#include "formats/avro/avro.h"
#include "formats/format.h"
#include "formats/json/json_schema.h"
#include "formats/protobuf/protobuf.h"
#include "hiveql/parser.h"
#include "support.h"

namespace dipper::formats {
namespace {

/// The format of a SerDe vector's table.
std::unique_ptr<Format> format_of(const nlohmann::json& vector) {
  Declaration table{.properties = vector["properties"]};
  table.properties["kafka.serde.class"] = vector["serde"];
  if (const std::string columns = vector["columns"]; !columns.empty()) {
    const auto create = hiveql::parse_statement("CREATE TABLE t (" + columns + ")");
    for (const auto& column : std::get<hiveql::CreateTable>(create).columns) {
      table.columns.push_back({column.name, column.type});
    }
  }
  return make_format(table, test::kNever);
}

class MutatedValues : public testing::TestWithParam<std::string> {};

TEST_P(MutatedValues, GiveWellFormedRowsWhateverCameBeforeOrFollows) {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view kFollowing = "}]{[\",:7e\\\xff\0"sv;
  const std::vector<nlohmann::json> vectors = test::load_cases("serde-vectors/" + GetParam() + ".jsonl");
  std::vector<std::string> values;
  for (const nlohmann::json& vector : vectors) {
    values.push_back(boost::algorithm::unhex(vector.value("value_hex", std::string())));
  }
  test::Mutator mutator(values);
  for (std::size_t index = 0; index < vectors.size(); ++index) {
    const std::unique_ptr<Format> format = format_of(vectors[index]);
    const auto decode = [&](Decoder& decoder, const std::string& value, char following = ' ') {
      return test::Row(format->columns()).decode(decoder, value, following).text();
    };
    const std::unique_ptr<Decoder> experienced = format->decoder(test::kNever);
    for (int round = 0; round < 150; ++round) {
      for (int lesson = 0; lesson < 3; ++lesson) decode(*experienced, values[index]);
      const std::string value = mutator.mutate(values[index]);
      const std::string row = decode(*format->decoder(test::kNever), value);
      ASSERT_EQ(row, utf8::repair(row)) << value;
      for (const char following : kFollowing) {
        ASSERT_EQ(row, decode(*experienced, value, following)) << value << " before " << following;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(SerDes, MutatedValues, testing::Values("json", "csv", "lazysimple", "lazybinary", "avro"));

TEST(MutatedSchemas, AreRefusedOrReadAnyValue) {
  using Parse = std::unique_ptr<Schema> (*)(const SchemaSource&, const SchemaOptions&);
  const std::vector<std::pair<Parse, std::string>> seeds{
      {avro::parse,
       R"({"type":"record","name":"a.R","fields":[{"name":"n","type":["null","int"],"default":null,"aliases":["m"]},
        {"name":"d","type":{"type":"fixed","name":"F","size":2,"logicalType":"decimal","precision":4,"scale":1},"default":"ab"},
        {"name":"e","type":{"type":"map","values":[{"type":"enum","name":"E","symbols":["X"]},"F","long"]},"default":{"k":"X"}},
        {"name":"t","type":{"type":"array","items":{"type":"long","logicalType":"time-micros"}},"default":[1]}]})"},
      {json::parse_schema,
       R"({"definitions":{"n":{"type":["integer","null"]}},"oneOf":[{"properties":{"a":{"$ref":"#/definitions/n"},
        "b":{"type":"array","items":{"$ref":"#"}}},"required":["a"]},{"allOf":[{"properties":{"a":{"enum":["x"]}}}]}]})"},
      {protobuf::parse, R"(syntax="proto3";import "google/type/date.proto";import "google/protobuf/wrappers.proto";
        import "confluent/type/decimal.proto";import "google/protobuf/duration.proto";message R{enum E{X=0;}map<int32,R> m=1;
        oneof o{E e=2;google.type.Date d=3;}repeated sint64 s=4;google.protobuf.BytesValue w=5;confluent.type.Decimal c=6;
        google.protobuf.Duration u=7;})"}};
  const std::string value(
      "\0\x0A\x04\x08\x01\x12\0\x1A\x02\x08\x01\x22\x01\x02\x2A\0\x32\x03\x0A\x01\x01\x3A\x02\x08\x01", 25);
  const SchemaOptions options({}, /*in_registry=*/true);
  for (const auto& [parse, text] : seeds) {
    const std::unique_ptr<Schema> original = parse({.files = {{.text = text}}}, options);
    test::Mutator mutator({text, value});
    int accepted = 0;
    for (int round = 0; round < 1500; ++round) {
      try {
        const std::unique_ptr<Schema> schema =
            parse({.files = {{.text = round % 4 == 0 ? text : mutator.mutate(text)}}}, options);
        for (const Schema* table : {schema.get(), original.get()}) {
          const std::vector<Field> columns = table->columns();
          const std::unique_ptr<Decoder> decoder = schema->decoder(columns, table);
          const std::string mutated = mutator.mutate(value);
          const std::string row = test::Row(columns).decode(*decoder, mutated).text();
          ASSERT_EQ(row, utf8::repair(row));
          ASSERT_EQ(row, test::Row(columns).decode(*decoder, mutated, '\xff').text());
          ASSERT_FALSE(schema->variants(columns).empty());
        }
        ++accepted;
      } catch (const Error& error) {
        ASSERT_NE(error.code(), ErrorCode::Internal);
      }
    }
    EXPECT_GE(accepted, 1500 / 4);
  }
}

}  // namespace
}  // namespace dipper::formats
