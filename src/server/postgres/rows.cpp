#include "server/postgres/rows.h"

#include <fmt/compile.h>

#include <array>
#include <bit>
#include <cmath>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/results/big_endian.h"
#include "formats/results/encoder.h"
#include "formats/text/times.h"
#include "formats/text/value_printer.h"
#include "server/postgres/types.h"

namespace dipper::server::postgres {
namespace {

using calendar::kMicrosPerDay;
using formats::ColumnSlice;
using formats::print_big_endian;
using formats::PrintedCells;
using formats::Printout;
using formats::write_big_endian;
using Row = std::size_t;

/// A zone's offset leaves out its minutes and seconds if they are zero.
void print_clock(Printout& out, std::int64_t micros, bool is_offset) {
  const std::int64_t seconds = micros / calendar::kMicrosPerSecond;
  char* const first = out.room(kScalarRoom);
  char* const last = fmt::format_to(first, FMT_COMPILE("{:02}:{:02}:{:02}.{:06}"), seconds / 3600, seconds / 60 % 60,
                                    seconds % 60, micros % calendar::kMicrosPerSecond);
  std::string_view text = trim_end(trim_end({first, last}, "0"), ".");
  while (is_offset && text.ends_with(":00")) text.remove_suffix(3);
  out.advance_to(first + text.size());
}

/// Restates Hive's year, which has a sign if it has five digits, and which counts through 0. True for a year BC.
bool restate_year(Printout& out, std::size_t start) {
  const std::string_view text = out.view().substr(start);
  if (is_digit(text[0]) && !text.starts_with("0000")) return false;
  const std::size_t end = text.find('-', 1);
  const int year = parse_number<int>(trim(text.substr(0, end), "+")).value_or(0);
  const std::string restated = fmt::format("{:04}{}", year > 0 ? year : 1 - year, text.substr(end));
  out.truncate(start);
  out += restated;
  return year <= 0;
}

void print_time(Printout& out, Kind kind, std::int64_t value, const formats::TimeZone& zone) {
  const std::size_t start = out.size();
  const std::int64_t local = kind == Kind::Instant ? zone.to_local(value) : value;
  out.write(kind == Kind::Date ? formats::write_date : formats::write_timestamp, local);
  const bool is_bc = restate_year(out, start);
  if (kind == Kind::Instant) {
    out += local < value ? '-' : '+';
    print_clock(out, std::abs(local - value), /*is_offset=*/true);
  }
  if (is_bc) out += " BC";
}

void print_interval(Printout& out, Kind kind, std::int64_t amount) {
  if (kind == Kind::YearMonthInterval) {
    out += fmt::format("{} years {} mons", amount / 12, amount % 12);
  } else {
    out += fmt::format("{} days {}", amount / kMicrosPerDay, amount < 0 ? "-" : "");
    print_clock(out, std::abs(amount % kMicrosPerDay), /*is_offset=*/false);
  }
}

/// Digits in groups of four, counted from the point, without the groups of zeros at either end.
void print_numeric(Printout& out, const Decimal& number) {
  constexpr int kGroup = 10'000;
  constexpr int kGroupDigits = 4;
  constexpr std::size_t kMostGroups = 12;
  // The lowest group comes first, and is filled up with zeros.
  const int missing = (kGroupDigits - (number.scale % kGroupDigits)) % kGroupDigits;
  const auto lowest_limit = static_cast<int>(power_of_ten(kGroupDigits - missing));
  std::array<std::int64_t, kMostGroups> groups{};
  int count = 0;
  const auto cut = [&](auto rest) {
    groups[count++] = static_cast<std::int64_t>(rest % lowest_limit) * (kGroup / lowest_limit);
    for (rest /= lowest_limit; rest > 0; rest /= kGroup) groups[count++] = static_cast<std::int64_t>(rest % kGroup);
  };
  const Int128 magnitude = number.unscaled < 0 ? -number.unscaled : number.unscaled;
  if (magnitude > 0) magnitude <= INT64_MAX ? cut(static_cast<std::int64_t>(magnitude)) : cut(magnitude);
  int lowest = 0;
  while (lowest < count && groups[lowest] == 0) ++lowest;
  print_big_endian<2>(out, count - lowest);
  print_big_endian<2>(out, count == 0 ? 0 : count - 1 - ((number.scale + missing) / kGroupDigits));
  print_big_endian<2>(out, number.unscaled < 0 ? kNegative : 0);
  print_big_endian<2>(out, number.scale);
  while (count > lowest) print_big_endian<2>(out, groups[--count]);
}

void print_text_column(PrintedCells& cells, const ColumnSlice& slice, const formats::TimeZone& zone) {
  const formats::ColumnReader& column = slice.column;
  const Type& type = column.type();
  const Kind kind = type.kind;
  if (kind == Kind::Boolean) {
    fill_cells(cells, slice, [&](Printout& out, Row row) { out += column.integer(row) != 0 ? 't' : 'f'; });
  } else if (type.is_floating()) {
    fill_cells(cells, slice, [&](Printout& out, Row row) { print_real(out, column.real(row), kind == Kind::Float); });
  } else if (kind == Kind::Binary) {
    fill_cells(cells, slice, [&](Printout& out, Row row) { (out += "\\x") += to_hex(column.text(row)); });
  } else if (type.is_time()) {
    fill_cells(cells, slice, [&](Printout& out, Row row) { print_time(out, kind, column.integer(row), zone); });
  } else if (type.is_interval()) {
    fill_cells(cells, slice, [&](Printout& out, Row row) { print_interval(out, kind, column.integer(row)); });
  } else {
    print_column(cells, slice, type.is_nested() ? formats::ValueForm::Json : formats::ValueForm::Hive, zone);
  }
}

template <std::size_t kBytes>
void print_integers(PrintedCells& cells, const ColumnSlice& slice, std::int64_t origin = 0) {
  fill_cells(cells, slice,
             [&](Printout& out, Row row) { print_big_endian<kBytes>(out, slice.column.integer(row) - origin); });
}

void print_binary_column(PrintedCells& cells, const ColumnSlice& slice, const formats::TimeZone& zone) {
  const formats::ColumnReader& column = slice.column;
  switch (column.type().kind) {
    case Kind::Boolean:
      return print_integers<1>(cells, slice);
    case Kind::TinyInt:
    case Kind::SmallInt:
      return print_integers<2>(cells, slice);
    case Kind::Int:
      return print_integers<4>(cells, slice);
    case Kind::BigInt:
      return print_integers<8>(cells, slice);
    case Kind::Date:
      return print_integers<4>(cells, slice, kEpochDays);
    case Kind::Timestamp:
    case Kind::Instant:
      return print_integers<8>(cells, slice, kEpochDays * kMicrosPerDay);
    case Kind::Float:
      return fill_cells(cells, slice, [&](Printout& out, Row row) {
        print_big_endian<4>(out, std::bit_cast<std::int32_t>(static_cast<float>(column.real(row))));
      });
    case Kind::Double:
      return fill_cells(cells, slice, [&](Printout& out, Row row) {
        print_big_endian<8>(out, std::bit_cast<std::int64_t>(column.real(row)));
      });
    case Kind::Decimal:
      return fill_cells(cells, slice, [&](Printout& out, Row row) { print_numeric(out, column.decimal(row)); });
    case Kind::YearMonthInterval:
    case Kind::DayTimeInterval:
      return fill_cells(cells, slice, [&](Printout& out, Row row) {
        const std::int64_t micros = column.type().kind == Kind::DayTimeInterval ? column.integer(row) : 0;
        print_big_endian<8>(out, micros % kMicrosPerDay);
        print_big_endian<4>(out, micros / kMicrosPerDay);
        print_big_endian<4>(out, column.integer(row) - micros);
      });
    case Kind::Binary:
      return print_column(cells, slice, formats::ValueForm::Hive, zone);
    default:
      return print_text_column(cells, slice, zone);
  }
}

class DataRowEncoder final : public formats::RowEncoder {
 public:
  DataRowEncoder(std::vector<bool> is_binary, formats::TimeZone zone)
      : is_binary_(std::move(is_binary)), zone_(std::move(zone)) {}

  void encode(const formats::RowsView& rows, formats::EncodedRows& into) const override {
    into.restart(1, rows.size);
    std::vector<PrintedCells> columns(rows.columns.size());
    formats::for_each_block(rows, [&](std::size_t first, std::size_t count) {
      for (std::size_t index = 0; index < columns.size(); ++index) {
        const auto print = is_binary_[index] ? print_binary_column : print_text_column;
        print(columns[index], {rows.columns[index], first, count}, zone_);
      }
      join(rows.columns, first, columns, into.lanes[0]);
    });
  }

 private:
  static void join(std::span<const formats::ColumnReader> readers, std::size_t first,
                   std::span<const PrintedCells> columns, PrintedCells& messages) {
    constexpr std::size_t kHeadBytes = 7;
    const std::size_t count = columns[0].size();
    std::size_t bytes = count * (kHeadBytes + (4 * columns.size()));
    for (const PrintedCells& column : columns) bytes += column.joined().size();
    char* out = messages.out().room(bytes);
    for (std::size_t row = 0; row < count; ++row) {
      *out = 'D';
      char* const length = out + 1;
      out = write_big_endian<2>(length + 4, std::ssize(columns));
      for (std::size_t index = 0; index < columns.size(); ++index) {
        const std::string_view cell = columns[index][row];
        out = write_big_endian<4>(out, readers[index].is_null(first + row) ? -1 : std::ssize(cell));
        out = formats::copy_padded(out, cell);
      }
      write_big_endian<4>(length, out - length);
      messages.out().advance_to(out);
      messages.end_cell();
    }
  }

  std::vector<bool> is_binary_;
  formats::TimeZone zone_;
};

}  // namespace

engine::SharedEncoder data_row_encoder(std::vector<bool> is_binary, const formats::TimeZone& zone) {
  return std::make_shared<DataRowEncoder>(std::move(is_binary), zone);
}

void print_real(Printout& out, double number, bool is_float) {
  const auto write = [](char* end, auto real) { return fmt::format_to(end, FMT_COMPILE("{}"), real); };
  if (std::isfinite(number)) return is_float ? out.write(write, static_cast<float>(number)) : out.write(write, number);
  if (number < 0) out += '-';
  out += std::isnan(number) ? "NaN" : "Infinity";
}

}  // namespace dipper::server::postgres
