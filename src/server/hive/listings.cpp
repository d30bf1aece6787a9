#include "server/hive/listings.h"

#include <algorithm>
#include <array>
#include <optional>

#include "common/strings/text.h"
#include "statements/name_pattern.h"

namespace dipper::server::hive {
namespace {

using execution::Result;
using session::Browser;
using Row = std::vector<Value>;

/// After a column's name, `:i`, `:s`, `:t` and `:b` mean INT, SMALLINT, TINYINT and BOOLEAN. Short rows end in NULLs.
Result listing(std::string_view columns, std::vector<Row> rows = {}) {
  constexpr std::array kKinds{Kind::Int, Kind::SmallInt, Kind::TinyInt, Kind::Boolean};
  std::vector<Field> fields;
  for (const std::string_view column : split(columns, ' ')) {
    const std::vector<std::string_view> parts = split(column, ':');
    fields.push_back(
        {std::string(parts[0]), parts.size() == 1 ? Kind::String : kKinds.at(std::string_view("istb").find(parts[1]))});
  }
  for (Row& row : rows) row.resize(fields.size());
  return execution::values_result(fields, std::move(rows));
}

Value text(std::string value) { return Value::of_text(std::move(value)); }
Value text_if_any(const std::string& value) { return value.empty() ? Value() : text(value); }
Value number(std::optional<int> value) { return value ? Value::of_integer(*value) : Value(); }

bool is_wanted(const std::string& name, const std::string& pattern) {
  return pattern.empty() || statements::matches(name, pattern);
}

std::vector<Browser::Table> wanted_tables(Browser& browser, const Wanted& wanted) {
  std::vector<Browser::Table> tables;
  for (const std::string& database : browser.databases()) {
    if (!is_wanted(database, wanted.database)) continue;
    for (Browser::Table& table : browser.tables(database)) {
      if (is_wanted(table.name, wanted.name)) tables.push_back(std::move(table));
    }
  }
  return tables;
}

struct JdbcType {
  Kind kind;
  std::string_view name;
  /// From `java.sql.Types`.
  int code;
  /// The most digits or characters.
  std::optional<int> size;
  std::optional<int> fraction;
};

constexpr int kOther = 1111;
constexpr auto kJdbcTypes = std::to_array<JdbcType>({
    {Kind::Void, "VOID", 0},
    {Kind::Boolean, "BOOLEAN", 16, {}, 0},
    {Kind::TinyInt, "TINYINT", -6, 3, 0},
    {Kind::SmallInt, "SMALLINT", 5, 5, 0},
    {Kind::Int, "INT", 4, 10, 0},
    {Kind::BigInt, "BIGINT", -5, 19, 0},
    {Kind::Decimal, "DECIMAL", 3, kMaxPrecision, kMaxPrecision},
    {Kind::Float, "FLOAT", 6, 7, 7},
    {Kind::Double, "DOUBLE", 8, 15, 15},
    {Kind::String, "STRING", 12, INT32_MAX},
    {Kind::Varchar, "VARCHAR", 12, kMaxVarcharLength},
    {Kind::Char, "CHAR", 1, kMaxCharLength},
    {Kind::Binary, "BINARY", -2, INT32_MAX},
    {Kind::Date, "DATE", 91, 10},
    {Kind::Timestamp, "TIMESTAMP", 93, 29, 6},
    {Kind::Instant, "TIMESTAMP WITH LOCAL TIME ZONE", kOther, 31, 6},
    {Kind::YearMonthInterval, "INTERVAL_YEAR_MONTH", kOther},
    {Kind::DayTimeInterval, "INTERVAL_DAY_TIME", kOther},
    {Kind::Array, "ARRAY", 2003},
    {Kind::Map, "MAP", 2000},
    {Kind::Struct, "STRUCT", 2002},
    {Kind::Union, "UNIONTYPE", kOther},
});

Value radix(const Type& type) { return number(type.is_numeric() ? std::optional(10) : std::nullopt); }

Row column_row(const Browser::Table& table, const Browser::Column& column, int position) {
  const Type& type = column.type;
  const JdbcType& jdbc = *std::ranges::find(kJdbcTypes, type.kind, &JdbcType::kind);
  return {{},
          text(table.database),
          text(table.name),
          text(column.name),
          number(jdbc.code),
          text(type.is_nested() ? type.name() : upper(type.name())),
          number(type.precision > 0 ? type.precision : jdbc.size),
          {},
          number(type.kind == Kind::Decimal ? type.scale : jdbc.fraction),
          radix(type),
          number(1),
          text_if_any(column.comment),
          {},
          {},
          {},
          {},
          number(position),
          text("YES"),
          {},
          {},
          {},
          {},
          text("NO")};
}

}  // namespace

Result list_catalogs(Browser& /*browser*/, const Wanted& /*wanted*/) { return listing("TABLE_CAT"); }

Result list_databases(Browser& browser, const Wanted& wanted) {
  std::vector<Row> rows;
  for (const std::string& name : browser.databases()) {
    if (is_wanted(name, wanted.database)) rows.push_back({text(name), text("")});
  }
  return listing("TABLE_SCHEM TABLE_CATALOG", std::move(rows));
}

Result list_table_types(Browser& /*browser*/, const Wanted& /*wanted*/) {
  return listing("TABLE_TYPE", {{text("TABLE")}, {text("VIEW")}});
}

Result list_tables(Browser& browser, const Wanted& wanted) {
  std::vector<Row> rows;
  for (const Browser::Table& table : wanted_tables(browser, wanted)) {
    const std::string kind = table.is_view ? "VIEW" : "TABLE";
    const auto names_it = [&](const std::string& type) {
      return upper(type) == kind ||
             (table.is_view ? type == "VIRTUAL_VIEW" : type == "EXTERNAL_TABLE" || type == "MANAGED_TABLE");
    };
    if (!wanted.table_types.empty() && std::ranges::none_of(wanted.table_types, names_it)) continue;
    rows.push_back({text(""), text(table.database), text(table.name), text(kind), text_if_any(table.comment)});
  }
  return listing(
      "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME "
      "SELF_REFERENCING_COL_NAME REF_GENERATION",
      std::move(rows));
}

Result list_columns(Browser& browser, const Wanted& wanted) {
  const std::vector<Browser::Table> tables = wanted_tables(browser, wanted);
  const bool samples = std::ranges::count_if(tables, &Browser::Table::is_sampled) <= Browser::kMaxSampled;
  std::vector<Row> rows;
  for (const Browser::Table& table : tables) {
    if (table.is_sampled && !samples) continue;
    int position = 0;
    for (const Browser::Column& column : browser.columns(table)) {
      ++position;
      if (is_wanted(column.name, wanted.column)) rows.push_back(column_row(table, column, position));
    }
  }
  return listing(
      "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE:i TYPE_NAME COLUMN_SIZE:i BUFFER_LENGTH:t "
      "DECIMAL_DIGITS:i NUM_PREC_RADIX:i NULLABLE:i REMARKS COLUMN_DEF SQL_DATA_TYPE:i SQL_DATETIME_SUB:i "
      "CHAR_OCTET_LENGTH:i ORDINAL_POSITION:i IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE "
      "SOURCE_DATA_TYPE:s IS_AUTO_INCREMENT",
      std::move(rows));
}

Result list_types(Browser& /*browser*/, const Wanted& /*wanted*/) {
  constexpr int kSearchable = 3;
  std::vector<Row> rows;
  for (const JdbcType& jdbc : kJdbcTypes) {
    const Type type = jdbc.kind;
    const auto flag = [](bool value) { return number(value ? 1 : 0); };
    rows.push_back({text(std::string(jdbc.name)),
                    number(jdbc.code),
                    number(jdbc.size),
                    {},
                    {},
                    {},
                    number(1),
                    flag(type.is_text()),
                    number(type.is_nested() ? 0 : kSearchable),
                    flag(!type.is_numeric()),
                    flag(false),
                    flag(false),
                    {},
                    number(0),
                    number(jdbc.fraction.value_or(0)),
                    {},
                    {},
                    radix(type)});
  }
  return listing(
      "TYPE_NAME DATA_TYPE:i PRECISION:i LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS NULLABLE:s "
      "CASE_SENSITIVE:b SEARCHABLE:s UNSIGNED_ATTRIBUTE:b FIXED_PREC_SCALE:b AUTO_INCREMENT:b LOCAL_TYPE_NAME "
      "MINIMUM_SCALE:s MAXIMUM_SCALE:s SQL_DATA_TYPE:i SQL_DATETIME_SUB:i NUM_PREC_RADIX:i",
      std::move(rows));
}

Result list_functions(Browser& browser, const Wanted& wanted) {
  constexpr int kResultUnknown = 0;
  std::vector<Row> rows;
  for (const std::string& name : browser.functions()) {
    if (is_wanted(name, wanted.name)) {
      rows.push_back({{}, {}, text(name), text(""), number(kResultUnknown), text(name)});
    }
  }
  return listing("FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE:i SPECIFIC_NAME", std::move(rows));
}

Result list_primary_keys(Browser& /*browser*/, const Wanted& /*wanted*/) {
  return listing("TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME KEQ_SEQ:i PK_NAME");
}

Result list_foreign_keys(Browser& /*browser*/, const Wanted& /*wanted*/) {
  return listing(
      "PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME "
      "FKCOLUMN_NAME KEQ_SEQ:i UPDATE_RULE:i DELETE_RULE:i FK_NAME PK_NAME DEFERRABILITY:i");
}

}  // namespace dipper::server::hive
