#include <fmt/format.h>

#include "lake/storage_format.h"
#include "metastore/definitions.h"
#include "metastore/filter.h"
#include "metastore/spark_schema.h"
#include "net/thrift.h"
#include "support.h"

namespace dipper::metastore {
namespace {

using catalog::KeyTest;
using Choices = std::vector<std::uint8_t>;

const std::vector<catalog::Column>& filter_keys() {
  static const std::vector<catalog::Column> kKeys{{"k", "string"}, {"h", "int"}, {"day", "date"}};
  return kKeys;
}

std::string value_for(std::size_t key, std::uint8_t choice) {
  constexpr std::array kTexts{"a", "a b", "it's", "\"", "é", "50%", "and", "2031-04-09"};
  if (key == 0) return kTexts.at(choice % kTexts.size());
  return key == 1 ? std::to_string((choice % 23) - 11) : fmt::format("2031-04-1{}", choice % 4);
}

KeyTest test_from(std::span<const std::uint8_t>& choices, int depth) {
  const auto next = [&]() -> std::uint8_t {
    return choices.empty() ? 2 : std::exchange(choices, choices.subspan(1))[0];
  };
  KeyTest test{static_cast<KeyTest::Operator>(depth < 3 ? next() % 8 : 2 + (next() % 6))};
  if (test.op <= KeyTest::Operator::Or) {
    for (int count = 1 + (next() % 3); count > 0; --count) test.parts.push_back(test_from(choices, depth + 1));
    return test;
  }
  test.key = next() % 3;
  test.order = static_cast<KeyTest::Order>(test.key);
  test.value = value_for(test.key, next());
  return test;
}

Record read_back(const std::string& message) {
  std::size_t taken = 0;
  const auto read = [&](std::span<char> into) {
    const std::size_t size = message.copy(into.data(), into.size(), taken);
    taken += size;
    return size;
  };
  Record record;
  net::IncomingMessage(read, 1 << 20).read_whole(record);
  return record;
}

catalog::Table sample_table() {
  return {.database = "d",
          .name = "t",
          .kind = catalog::Table::Kind::Files,
          .columns = {{"s", "struct<`a b`:map<string,decimal(9,2)>,`From`:array<struct<`1`:char(3)>>>", "note"}},
          .comment = "é",
          .properties = {{"p", "1"}},
          .partition_keys = filter_keys(),
          .location = "s3a://bucket/a b",
          .serde = std::string(lake::kParquetSerde),
          .external = true};
}

TEST(MetastoreFilter, NeverLosesAPartition) {
  test::expect_property(
      2000, [](const Choices& choices, std::uint8_t k, std::uint8_t h, std::uint8_t day, bool ranges) {
        std::span rest = choices;
        const KeyTest test = test_from(rest, 0);
        const std::vector values{value_for(0, k), value_for(1, h), value_for(2, day)};
        if (test.passes(values)) {
          RC_ASSERT(parse_filter(print_filter(test, filter_keys(), ranges), filter_keys()).passes(values));
        }
      });
}

TEST(MetastoreFilter, ReadsWhatClientsSend) {
  const std::vector<std::string> values{"a*b", "07", "2031-04-09"};
  for (const auto& [text, passes] : std::initializer_list<std::pair<const char*, bool>>{
           {"", true},
           {R"((k = "x" or K = 'a*b') AND 6 < h)", true},
           {"h >= 10", false},
           {"h<>7", false},
           {"(h) not in (1, -7) and day between 2031-04-01 and date '2031-04-09'", true},
           {"(h) in (1, 2) or day not between '2031-04-01' and '2031-04-30'", false},
           {R"(k like "a*.*")", true},
           {R"(k like "*b")", false}}) {
    EXPECT_EQ(parse_filter(text, filter_keys()).passes(values), passes) << text;
  }
}

TEST(MetastoreRecord, SurvivesTheWireAndAnyDamage) {
  const Record record = record_of(sample_table(), "ann").set(at<std::int64_t>(99), -5);
  const std::string message = net::whole_message({"create_table"}, record);
  EXPECT_EQ(read_back(message), record);
  test::expect_property(2000, [&](const std::vector<std::pair<std::uint16_t, char>>& changes) {
    std::string damaged = message;
    for (const auto& [place, byte] : std::span(changes).first(std::min<std::size_t>(changes.size(), 3))) {
      damaged[place % damaged.size()] = byte;
    }
    try {
      const Record read = read_back(damaged);
      RC_ASSERT(read_back(net::whole_message({"again"}, read)) == read);
      table_from(read);
    } catch (const Error& error) {
      RC_ASSERT(error.code() == ErrorCode::CorruptReply);
    }
  });
}

TEST(MetastoreDefinition, ComesBackAsItWasAndKeepsWhatIsUnknown) {
  const catalog::Table before = sample_table();
  Record record = record_of(before, "ann").set(at<std::string>(99), "unknown");
  const catalog::Table read = table_from(record);
  EXPECT_EQ(std::tie(read.columns, read.partition_keys, read.comment, read.properties, read.location, read.external,
                     read.unreadable),
            std::tie(before.columns, before.partition_keys, before.comment, before.properties, before.location,
                     before.external, before.unreadable));

  catalog::Table after = before;
  after.properties = {{"q", "2"}};
  record.set(wire::table::kParameters, {{"EXTERNAL", "TRUE"}, {"p", "1"}, {"meanwhile", "3"}});
  record = revised(record, before, after);
  EXPECT_EQ(record[wire::table::kParameters], (Properties{{"EXTERNAL", "TRUE"}, {"meanwhile", "3"}, {"q", "2"}}));
  EXPECT_EQ(record[at<std::string>(99)], "unknown");
}

TEST(SparkSchema, IsCutIntoPartsThatAParameterCanHold) {
  Properties parameters{{"spark.sql.sources.schema", R"({"type":"struct","fields":[]})"}};
  std::vector<catalog::Column> columns = sample_table().columns;
  while (columns.size() < 200) columns.push_back({fmt::format("c{}", columns.size()), "varchar(5)", "ééé"});
  update_spark_columns(parameters, columns);
  EXPECT_EQ(spark_columns(parameters), columns);
  for (const auto& [key, value] : parameters) EXPECT_LE(value.size(), 4000);
}

}  // namespace
}  // namespace dipper::metastore
