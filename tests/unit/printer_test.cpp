#include "hiveql/printer.h"

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "hiveql/parser.h"
#include "hiveql/script.h"
#include "support.h"

namespace dipper::hiveql {
namespace {

int pick(int count) { return *rc::gen::resize(100, rc::gen::inRange(0, count)); }
bool maybe() { return pick(3) == 0; }

template <typename T>
T one_of(std::initializer_list<T> choices) {
  return *(choices.begin() + pick(static_cast<int>(choices.size())));
}

template <typename Make>
auto several(int least, Make make) {
  std::vector<decltype(make())> items;
  for (int count = least + pick(2); count > 0; --count) items.push_back(make());
  return items;
}

std::string any_text() {
  using namespace std::string_literals;
  return join(several(pick(4),
                      [] {
                        return one_of({"'"s, "\""s, "`"s, "\\"s, "\0"s, "\r\n"s, ";"s, "--"s, "/*"s, "${x}"s, "%"s,
                                       "\\_"s, "é日"s, "1"s, "select"s, " or "s});
                      }),
              "");
}

std::string any_name() { return any_text() + one_of<const char*>({"a", "from", "_c0"}); }

Query any_query(int depth);
Expr any_expr(int depth);

Box<Expr> boxed(int depth) { return Box(any_expr(depth)); }
Box<Expr> maybe_boxed(int depth) { return maybe() ? boxed(depth) : Box<Expr>(); }
SortKey any_key(int depth) { return {boxed(depth), maybe(), maybe() ? std::optional(maybe()) : std::nullopt}; }

Type any_type(int depth) {
  if (depth <= 0) return one_of<Type>({Kind::Int, Kind::Instant, Type::decimal(9, 2), Type::sized(Kind::Char, 3)});
  return one_of<Type>({Type::array(any_type(depth - 1)), Type::map(Kind::String, any_type(depth - 1)),
                       Type::structure({{any_name(), any_type(depth - 1)}})});
}

Call any_call(int depth) {
  if (!maybe()) {
    return {one_of<const char*>({"+", "-", "*", "/", "=", "<", "<=>", "and", "or", "concat", "index", "in", "like"}),
            several(2, [&] { return any_expr(depth); })};
  }
  Call call{maybe() ? any_name() : "not", several(1, [&] { return any_expr(depth); }), maybe(), maybe(),
            maybe_boxed(depth)};
  if (maybe()) {
    const Frame frame{maybe(), {FrameBound::Side::Preceding, pick(9)}, {FrameBound::Side::Following, std::nullopt}};
    call.over = Box(Window{"", several(0, [&] { return boxed(depth); }), several(0, [&] { return any_key(depth); }),
                           maybe() ? std::optional(frame) : std::nullopt});
  }
  return call;
}

Expr any_expr(int depth) {
  switch (pick(depth-- > 0 ? 11 : 3)) {
    case 0:
      return {Literal{Kind::String, any_text()}};
    case 1:
      return {one_of<Literal>({{},
                               {Kind::Int, "7"},
                               {Kind::BigInt, "7"},
                               {Kind::Decimal, "1.50"},
                               {Kind::Double, "1e3"},
                               {Kind::Boolean, "true"},
                               {Kind::Date, "2024-01-02"}})};
    case 2:
      return {Name{any_name()}};
    case 3:
      return {Member{Box(Expr{Name{any_name()}}), any_name()}};
    case 4:
      return {Cast{boxed(depth), any_type(pick(3)), maybe() ? std::optional(any_text()) : std::nullopt}};
    case 5:
      return {Case{maybe_boxed(depth), several(1, [&] { return Case::Branch{boxed(depth), boxed(depth)}; }),
                   maybe_boxed(depth)}};
    case 6:
      return {Interval{boxed(depth), static_cast<Interval::Unit>(pick(8))}};
    case 7:
      if (maybe()) return {Subquery{Subquery::Use::All, Box(any_query(depth)), boxed(depth), "<"}};
      return {Subquery{maybe() ? Subquery::Use::Exists : Subquery::Use::Scalar, Box(any_query(depth))}};
    default:
      return {any_call(depth)};
  }
}

Source any_source(int depth) {
  if (depth > 0 && maybe()) return {Box(any_query(depth - 1)), std::nullopt, any_name(), several(0, any_name)};
  return {TableName{maybe() ? any_name() : "", any_name()},
          maybe() ? std::optional(Sample{Sample::Rows{3}}) : std::nullopt, maybe() ? any_name() : ""};
}

Box<Select> any_select(int depth) {
  Select select{maybe(), several(1, [&] { return SelectItem{any_expr(depth), several(0, any_name)}; })};
  const auto any_step = [&]() -> std::variant<Join, LateralView> {
    if (maybe()) return LateralView{maybe(), {Call{"explode", {any_expr(depth)}}}, any_name(), several(0, any_name)};
    return Join{static_cast<Join::Kind>(pick(6)), any_source(depth), maybe_boxed(depth)};
  };
  if (!maybe()) select.from = Box(From{any_source(depth), several(0, any_step)});
  select.where = maybe_boxed(depth);
  if (maybe()) select.group_by = {static_cast<GroupBy::Kind>(pick(3)), several(1, [&] { return any_expr(depth); })};
  select.having = maybe_boxed(depth);
  select.qualify = maybe_boxed(depth);
  return Box(std::move(select));
}

Query any_query(int depth) {
  Query query{.first = any_select(depth)};
  if (depth > 0 && maybe()) query.with = {{any_name(), several(0, any_name), Box(any_query(depth - 1))}};
  if (maybe()) query.rest = {{static_cast<SetOperation::Kind>(pick(3)), maybe(), any_select(0)}};
  query.order_by = several(0, [&] { return any_key(depth); });
  if (maybe()) std::tie(query.limit, query.offset) = std::pair(pick(9), pick(2));
  return query;
}

TEST(Printer, RandomTreesParseBackTheSame) {
  test::expect_property(300, [] {
    const Query query = any_query(2);
    const std::string text = print(query);
    RC_LOG() << text;
    RC_ASSERT(static_cast<bool>(parse_query(text) == query));
  });
}

TEST(Printer, KeepsApartWhatTheGrammarWouldReadAnotherWay) {
  for (const auto& [text, printed] : std::initializer_list<std::pair<const char*, const char*>>{
           {"SELECT (1).a", "SELECT (1).`a`"},
           {"SELECT position((a = b), c)", "SELECT position((`a` = `b`), `c`)"},
           {"SELECT trim((both(a)))", "SELECT trim(`both`(`a`))"},
           {"SELECT 1 GROUP BY (rollup(a))", "SELECT 1 GROUP BY `rollup`(`a`)"},
           {"SELECT 1 FROM t LATERAL VIEW `outer`(a)", "SELECT 1 FROM `t` LATERAL VIEW `outer`(`a`)"},
           {"SELECT 1 FROM t LATERAL VIEW (a + 1)", "SELECT 1 FROM `t` LATERAL VIEW (`a` + 1)"},
           {"SELECT 1 FROM t LATERAL VIEW (a.b)", "SELECT 1 FROM `t` LATERAL VIEW (`a`.`b`)"}}) {
    EXPECT_EQ(print(parse_query(text)), printed);
    EXPECT_TRUE(parse_query(printed) == parse_query(text)) << text;
  }
  EXPECT_THROW(parse_query("SELECT position(a IN DISTINCT b)"), Error);
}

TEST(Printer, NeverWritesAParameterAsSql) {
  const auto printed = [](const Type& type, const std::string& text) {
    return print(std::get<Query>(parse_statement("SELECT ?", {.parameters = {{type, text}}})));
  };
  EXPECT_EQ(printed(Kind::Boolean, "true"), "SELECT true");
  EXPECT_EQ(printed(Kind::Boolean, "a FROM t"), "SELECT CAST('a FROM t' AS boolean)");
  EXPECT_EQ(printed(Type::sized(Kind::Varchar, 9), "a"), "SELECT CAST('a' AS varchar(9))");
  EXPECT_EQ(printed(Kind::YearMonthInterval, "1-2"), "SELECT CAST('1-2' AS interval_year_month)");
  EXPECT_EQ(printed(Kind::Date, "2024-01-02"), "SELECT DATE '2024-01-02'");
  EXPECT_EQ(printed(Kind::String, "it's"), R"(SELECT 'it\'s')");
}

TEST(Printer, TextThatCouldNotBeReadBackIsNotStored) {
  const auto chain = [](std::size_t terms) { return join(std::vector<std::string>(terms, "a"), " | "); };
  EXPECT_NO_THROW(parse_statement("SELECT " + chain(250)));
  for (const std::string start : {"CREATE VIEW v AS SELECT ", "ALTER VIEW v AS SELECT ", "CREATE MACRO m(a INT) ",
                                  "ALTER TABLE t SET ROW FILTER "}) {
    EXPECT_NO_THROW(parse_statement(start + chain(150))) << start;
    EXPECT_THROW(parse_statement(start + chain(250)), Error) << start;
  }
}

TEST(Printer, AnyTextSurvivesQuotingAndAScript) {
  test::expect_property(500, [](const std::string& bytes) {
    const std::string text = utf8::repair(bytes) + any_text();
    std::istringstream script("SELECT " + quote_string(text) + "; SELECT 2");
    const Query query = parse_query(ScriptReader(script).next().value_or(ScriptStatement()).text);
    RC_ASSERT(std::get<Box<Select>>(query.first)->items[0].expression.as<Literal>()->text == text);
  });
}

}  // namespace
}  // namespace dipper::hiveql
