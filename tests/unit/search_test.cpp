#include "common/strings/utf8.h"
#include "formats.h"
#include "formats/format.h"
#include "formats/simd/find_bytes.h"
#include "processors.h"
#include "scan/index/index.h"
#include "support.h"

namespace dipper::formats {
namespace {

class EachProcessor : public test::EachProcessor {};

INSTANTIATE_TEST_SUITE_P(VectorCode, EachProcessor, testing::ValuesIn(test::processors()));

TEST_P(EachProcessor, FindsBytesWhereTheStandardLibraryDoes) {
  test::Mutator chance({});
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = pieces_of(chance, 100, {"a", "a", "b", "\xFF"});
    const std::string needle = "a" + pieces_of(chance, round % 8 == 0 ? kMaxNeedleBytes - 1 : 5, {"a", "a", "b"});
    Buffer bytes;
    bytes.assign(text);
    std::fill_n(bytes.data() + text.size(), kReadPadding, 'a');
    ASSERT_EQ(find_bytes(bytes.view(), needle), text.find(needle)) << text << " " << needle;
  }
}

TEST(JsonNumbers, ShortOnesAreReadExactly) {
  const std::vector<Field> columns{{"d", Kind::Double}, {"n", Kind::BigInt}};
  const std::unique_ptr<Format> format = make_format({columns}, test::kNever);
  const std::unique_ptr<Decoder> decoder = format->decoder(test::kNever);
  test::Mutator chance({});
  for (int round = 0; round < 5000; ++round) {
    const auto whole = static_cast<std::int64_t>(chance.below(1'000'000'000) >> chance.below(30));
    const std::string real = std::to_string(whole) + ".0" + pieces_of(chance, 8, {"0", "1", "3", "7", "9"});
    test::Row row(columns);
    row.decode(*decoder, R"({"d":)" + real + R"(,"n":)" + std::to_string(whole) + "}");
    ASSERT_EQ(row.get(0).real(), std::stod(real)) << real;
    ASSERT_EQ(row.get(1).integer(), whole);
  }
}

TEST(Needles, MayBeInEveryValueWhoseFieldHoldsTheirText) {
  const std::vector<Field> columns{{"s", Kind::String}};
  const std::unique_ptr<Format> format = make_format({columns}, test::kNever);
  const std::unique_ptr<Decoder> decoder = format->decoder(test::kNever);
  test::Mutator chance({});
  for (int round = 0; round < 10'000; ++round) {
    const std::string written =
        '"' +
        pieces_of(chance, 8,
                  {"a", "n", "u", "0", " ", ",", "/", "\\/", "\\n", "\\u000a", "\\u001F", "\\u0061", "\\\\", "\\\"",
                   "\\u005c", "\xC3\xA9", "\\u00e9", "\\ud800", "\\ud83d\\ude00"}) +
        '"';
    const std::string value = round % 2 == 0 ? R"({"s":)" + written + "}" : R"({"s":[ 1 , )" + written + " ]}";
    const std::string text = test::Row(columns).decode(*decoder, value).get(0).text();
    const std::u32string characters = utf8::decode(text);
    const std::string part = utf8::encode(characters.substr(chance.below(characters.size() + 1), 1 + chance.below(6)));
    Buffer bytes;
    bytes.assign(value);
    for (const Needle& needle : Needle::of(part, Spelling::Json)) {
      ASSERT_TRUE(needle.may_be_in(bytes.view())) << part << " in " << value;
    }
  }
}

TEST(Index, KeepsTheIdentityThatItsStoredFilesHave) {
  const scan::Table table(
      {"t", {{"id", Kind::String}}, {{"kafka.topic", "t"}, {"kafka.bootstrap.servers", "broker:9092"}}}, {},
      test::kNever);
  const scan::Index index{.subjects = {{0}, scan::Subject::headers(table, "trace")}};
  EXPECT_EQ(index.identity(table, {"t", {1, 2, 3}}, test::kNever), 4'280'711'194'478'866'945U);
}

}  // namespace
}  // namespace dipper::formats
