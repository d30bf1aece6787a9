#include "server/hive/column_sets.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>

#include "common/big_endian.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/results/big_endian.h"
#include "formats/results/encoder.h"
#include "formats/text/escaping.h"
#include "formats/text/value_printer.h"

namespace dipper::server::hive {
namespace {

namespace protocol = apache::thrift::protocol;
using formats::ColumnReader;
using formats::PrintedCells;

/// The field of Hive's TColumn that holds values of a kind, and the type of its list's elements.
std::pair<std::int16_t, protocol::TType> column_field(Kind kind) {
  switch (kind) {
    case Kind::Boolean:
      return {1, protocol::T_BOOL};
    case Kind::TinyInt:
      return {2, protocol::T_BYTE};
    case Kind::SmallInt:
      return {3, protocol::T_I16};
    case Kind::Int:
      return {4, protocol::T_I32};
    case Kind::BigInt:
      return {5, protocol::T_I64};
    case Kind::Float:
    case Kind::Double:
      return {6, protocol::T_DOUBLE};
    case Kind::Binary:
      return {8, protocol::T_STRING};
    default:
      return {7, protocol::T_STRING};
  }
}

/// A FLOAT widens through its shortest text, so that 0.1 stays 0.1.
double widened(double number) {
  std::array<char, kScalarRoom> text;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  char* const end = fmt::format_to(text.data(), FMT_COMPILE("{}"), static_cast<float>(number));
  return parse_number<double>({text.data(), end}).value_or(number);
}

/// NULL becomes zero.
template <std::size_t kBytes, typename Read>
void encode_numbers(const ColumnReader& column, std::size_t rows, PrintedCells& lane, Read read) {
  for (std::size_t row = 0; row < rows; ++row) {
    formats::print_big_endian<kBytes>(lane.out(), column.is_null(row) ? 0 : read(row));
    lane.end_cell();
  }
}

/// A lane of list elements for each column, and then a lane with a cell for each column, which has a byte for each row
/// that says whether it is NULL.
class ColumnSetEncoder final : public formats::RowEncoder {
 public:
  explicit ColumnSetEncoder(formats::TimeZone zone) : zone_(std::move(zone)) {}

  void encode(const formats::RowsView& rows, formats::EncodedRows& into) const override {
    into.restart(rows.columns.size() + 1, rows.size);
    PrintedCells& nulls = into.lanes.back();
    for (const ColumnReader& column : rows.columns) {
      encode_values(rows, column, into.lanes[nulls.size()]);
      char* out = nulls.out().room(rows.size);
      for (std::size_t row = 0; row < rows.size; ++row) *out++ = column.is_null(row) ? 1 : 0;
      nulls.out().advance_to(out);
      nulls.end_cell();
    }
  }

 private:
  void encode_values(const formats::RowsView& rows, const ColumnReader& column, PrintedCells& lane) const {
    const auto integer = [&](std::size_t row) { return column.integer(row); };
    switch (column_field(column.type().kind).second) {
      case protocol::T_BOOL:
      case protocol::T_BYTE:
        return encode_numbers<1>(column, rows.size, lane, integer);
      case protocol::T_I16:
        return encode_numbers<2>(column, rows.size, lane, integer);
      case protocol::T_I32:
        return encode_numbers<4>(column, rows.size, lane, integer);
      case protocol::T_I64:
        return encode_numbers<8>(column, rows.size, lane, integer);
      case protocol::T_DOUBLE:
        return encode_numbers<8>(column, rows.size, lane, [&](std::size_t row) {
          const double number = column.real(row);
          return std::bit_cast<std::int64_t>(column.type().kind == Kind::Float ? widened(number) : number);
        });
      default:
        return encode_texts(rows, column, lane);
    }
  }

  void encode_texts(const formats::RowsView& rows, const ColumnReader& column, PrintedCells& lane) const {
    // A nested BINARY prints as its bytes, which a client would fail to decode.
    const bool may_hold_bytes = column.type().is_nested() && column.type().contains(Kind::Binary);
    PrintedCells cells;
    formats::for_each_block(rows, [&](std::size_t first, std::size_t count) {
      print_column(cells, {column, first, count}, formats::ValueForm::Hive, zone_);
      if (may_hold_bytes) {
        formats::rewrite_cells(
            cells, [](auto byte) { return byte > INT8_MAX; },
            [](formats::Printout& out, std::string_view cell) { out += utf8::repair(cell); });
      }
      char* out = lane.out().room(cells.joined().size() + (4 * count));
      for (std::size_t row = 0; row < count; ++row) {
        const std::string_view cell = cells[row];
        out = formats::copy_padded(formats::write_big_endian<4>(out, std::ssize(cell)), cell);
        lane.out().advance_to(out);
        lane.end_cell();
      }
    });
  }

  formats::TimeZone zone_;
};

/// Returns the bytes that the set's values then take.
std::size_t append_rows(ColumnSet& set, const formats::EncodedRows& rows, std::size_t first, std::size_t count) {
  std::size_t bytes = 0;
  const auto held = static_cast<std::size_t>(set.count);
  for (std::size_t index = 0; index < set.columns.size(); ++index) {
    ColumnSet::Column& column = set.columns[index];
    bytes += column.values.append(rows.lanes[index].joined(first, count)).size();
    column.nulls.resize((held + count + 7) / 8);
    const std::string_view nulls = rows.lanes.back()[index].substr(first, count);
    for (std::size_t row = nulls.find('\1'); row < count; ++row) {
      char& bits = column.nulls[(held + row) / 8];
      bits = static_cast<char>(bits | (nulls[row] << ((held + row) % 8)));
    }
  }
  set.count += static_cast<std::int64_t>(count);
  return bytes;
}

std::uint32_t write_column(protocol::TProtocol& out, const ColumnSet::Column& column, std::int64_t count) {
  const auto [field, element] = column_field(column.kind);
  auto bytes = static_cast<std::uint32_t>(column.values.size());
  bytes += out.writeFieldBegin("column", protocol::T_STRUCT, field);
  bytes += out.writeFieldBegin("values", protocol::T_LIST, 1);
  bytes += out.writeListBegin(element, static_cast<std::uint32_t>(count));
  out.getTransport()->write(unsigned_data(column.values), static_cast<std::uint32_t>(column.values.size()));
  bytes += out.writeFieldBegin("nulls", protocol::T_STRING, 2);
  bytes += out.writeBinary(column.nulls);
  bytes += out.writeFieldStop();
  return bytes + out.writeFieldStop();
}

std::uint32_t write_row_set(protocol::TProtocol& out, std::int64_t first, const ColumnSet& rows) {
  std::uint32_t bytes = out.writeFieldBegin("first", protocol::T_I64, 1);
  bytes += out.writeI64(first);
  // Clients before version 6 took rows, so the list must be there, but it stays empty.
  bytes += out.writeFieldBegin("rows", protocol::T_LIST, 2);
  bytes += out.writeListBegin(protocol::T_STRUCT, 0);
  bytes += out.writeFieldBegin("columns", protocol::T_LIST, 3);
  bytes += out.writeListBegin(protocol::T_STRUCT, static_cast<std::uint32_t>(rows.columns.size()));
  for (const ColumnSet::Column& column : rows.columns) bytes += write_column(out, column, rows.count);
  return bytes + out.writeFieldStop();
}

}  // namespace

ColumnSet fetch_rows(session::Job& job, std::int64_t most) {
  constexpr std::size_t kEnoughBytes = std::size_t{4} << 20;
  constexpr std::int64_t kRowsAtOnce = 256;
  const auto enough_time = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
  const execution::Result& result = job.result();
  ColumnSet set;
  for (const Field& field : result.columns) set.columns.push_back({field.type.kind});
  std::size_t bytes = 0;
  const auto make_encoder = [&] { return std::make_shared<ColumnSetEncoder>(result.zone); };
  const auto take = [&](const formats::EncodedRows& rows, std::size_t first, std::size_t count) {
    bytes = append_rows(set, rows, first, count);
  };
  while (job.fetch_encoded(make_encoder, std::min(most - set.count, kRowsAtOnce), take) > 0) {
    if (set.count == most || bytes >= kEnoughBytes || result.is_live ||
        std::chrono::steady_clock::now() > enough_time) {
      break;
    }
  }
  return set;
}

ColumnSet line_rows(const std::vector<std::string>& lines) {
  ColumnSet set{{{Kind::String}}, std::ssize(lines)};
  for (const std::string& line : lines) set.columns[0].values.append(big_endian(line.size(), 4)).append(line);
  return set;
}

std::uint32_t FetchReply::write(protocol::TProtocol* out) const {
  std::uint32_t bytes = out->writeFieldBegin("status", protocol::T_STRUCT, 1);
  bytes += status.write(out);
  if (rows) {
    bytes += out->writeFieldBegin("has_more", protocol::T_BOOL, 2);
    bytes += out->writeBool(has_more);
    bytes += out->writeFieldBegin("rows", protocol::T_STRUCT, 3);
    bytes += write_row_set(*out, first, *rows);
  }
  return bytes + out->writeFieldStop();
}

}  // namespace dipper::server::hive
