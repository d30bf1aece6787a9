#include "server/hive/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/text/printing.h"

namespace dipper::server::hive {
namespace {

using formats::ColumnReader;

std::int32_t type_id(Kind kind, std::int32_t version) {
  // In the order of their ids. The second String stands for a user-defined type.
  constexpr std::array kById{Kind::Boolean,
                             Kind::TinyInt,
                             Kind::SmallInt,
                             Kind::Int,
                             Kind::BigInt,
                             Kind::Float,
                             Kind::Double,
                             Kind::String,
                             Kind::Timestamp,
                             Kind::Binary,
                             Kind::Array,
                             Kind::Map,
                             Kind::Struct,
                             Kind::Union,
                             Kind::String,
                             Kind::Decimal,
                             Kind::Void,
                             Kind::Date,
                             Kind::Varchar,
                             Kind::Char,
                             Kind::YearMonthInterval,
                             Kind::DayTimeInterval,
                             Kind::Instant};
  constexpr std::int32_t kVersionWithIntervals = 7;
  if (kind == Kind::Union) kind = Kind::String;  // JDBC's drivers fail on it.
  if (version < kVersionWithIntervals && (Type(kind).is_interval() || kind == Kind::Instant)) kind = Kind::String;
  return static_cast<std::int32_t>(std::ranges::find(kById, kind) - kById.begin());
}

wire::ColumnType column_type(const Type& type, std::int32_t version) {
  wire::ColumnType described;
  wire::PlainType& plain = described.entries.emplace_back().plain;
  plain.id = type_id(type.kind, version);
  const auto qualify = [&](const char* name, int number) {
    plain.__isset.qualifiers = true;
    plain.qualifiers.named[name].__set_number(number);
  };
  if (type.kind == Kind::Varchar || type.kind == Kind::Char) qualify("characterMaximumLength", type.precision);
  if (type.kind == Kind::Decimal) {
    qualify("precision", type.precision);
    qualify("scale", type.scale);
  }
  return described;
}

/// Calls `visit` with the part of a column that holds values of a kind, which it marks as set.
template <typename Visit>
void with_part(wire::Column& column, Kind kind, Visit visit) {
  switch (kind) {
    case Kind::Boolean:
      column.__isset.booleans = true;
      return visit(column.booleans);
    case Kind::TinyInt:
      column.__isset.bytes = true;
      return visit(column.bytes);
    case Kind::SmallInt:
      column.__isset.shorts = true;
      return visit(column.shorts);
    case Kind::Int:
      column.__isset.ints = true;
      return visit(column.ints);
    case Kind::BigInt:
      column.__isset.longs = true;
      return visit(column.longs);
    case Kind::Float:
    case Kind::Double:
      column.__isset.doubles = true;
      return visit(column.doubles);
    case Kind::Binary:
      column.__isset.binaries = true;
      return visit(column.binaries);
    default:
      column.__isset.texts = true;
      return visit(column.texts);
  }
}

template <typename Held>
Held wire_value(const ColumnReader& column, std::size_t row, const formats::TimeZone& zone) {
  if constexpr (std::is_same_v<Held, std::string>) {
    std::string text;
    formats::print_value(text, column, row, zone);
    // A nested BINARY prints as its bytes, which a client would fail to decode.
    return column.type().is_nested() ? utf8::repair(text) : text;
  } else if constexpr (std::is_same_v<Held, double>) {
    // A FLOAT widens through its shortest text, so that 0.1 stays 0.1.
    const double number = column.real(row);
    return column.type().kind == Kind::Double
               ? number
               : parse_number<double>(fmt::to_string(static_cast<float>(number))).value_or(number);
  } else {
    return static_cast<Held>(column.integer(row));
  }
}

/// Returns about how many bytes it added.
std::size_t append_values(wire::Column& to, const ColumnReader& from, std::size_t first, std::size_t count,
                          const formats::TimeZone& zone) {
  std::size_t bytes = 8 * count;
  with_part(to, from.type().kind, [&]<typename Part>(Part& part) {
    using Held = decltype(Part::values)::value_type;
    part.nulls.resize((part.values.size() + count + 7) / 8);
    for (std::size_t row = first; row < first + count; ++row) {
      const std::size_t index = part.values.size();
      if (from.is_null(row)) part.nulls[index / 8] = static_cast<char>(part.nulls[index / 8] | (1 << (index % 8)));
      part.values.push_back(from.is_null(row) ? Held() : wire_value<Held>(from, row, zone));
      if constexpr (std::is_same_v<Held, std::string>) bytes += part.values.back().size();
    }
  });
  return bytes;
}

}  // namespace

wire::Schema schema_of(const execution::Result& result, bool has_headings, std::int32_t version) {
  wire::Schema schema;
  for (const Field& field : result.columns) {
    const std::size_t index = schema.columns.size();
    wire::ColumnDescription& column = schema.columns.emplace_back();
    column.name = has_headings ? result.headings.at(index) : field.name;
    column.type = column_type(field.type, version);
    column.position = static_cast<std::int32_t>(index + 1);
  }
  return schema;
}

Fetched fetch_rows(session::Job& job, std::int64_t most) {
  constexpr std::size_t kEnoughBytes = std::size_t{4} << 20;
  constexpr std::int64_t kRowsAtOnce = 256;
  const auto enough_time = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
  const execution::Result& result = job.result();
  Fetched fetched;
  for (const Field& field : result.columns) {
    with_part(fetched.columns.emplace_back(), field.type.kind, [](auto& /*part*/) {});
  }
  std::size_t bytes = 0;
  const auto take = [&](const formats::RowsView& rows, std::size_t first, std::size_t count) {
    for (std::size_t index = 0; index < rows.columns.size(); ++index) {
      bytes += append_values(fetched.columns[index], rows.columns[index], first, count, result.zone);
    }
    fetched.count += static_cast<std::int64_t>(count);
  };
  while (job.fetch(std::min(most - fetched.count, kRowsAtOnce), take) > 0) {
    if (fetched.count == most || bytes >= kEnoughBytes || result.is_live ||
        std::chrono::steady_clock::now() > enough_time) {
      break;
    }
  }
  return fetched;
}

Fetched line_rows(std::vector<std::string> lines) {
  Fetched fetched{std::vector<wire::Column>(1), std::ssize(lines)};
  fetched.columns[0].__isset.texts = true;
  fetched.columns[0].texts.values = std::move(lines);
  return fetched;
}

}  // namespace dipper::server::hive
