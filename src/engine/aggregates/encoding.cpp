#include "engine/aggregates/encoding.h"

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <string>
#include <utility>

namespace dipper::engine {
namespace {

// A value or an item begins with kPresent. NULL, and the end of the items, is kAbsent, and so sorts first. Text ends
// in two kAbsent, and kPresent follows each of its own zero bytes.
constexpr char kAbsent = 0;
constexpr char kPresent = 1;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

bool holds_items(const Type& type) { return type.kind == Kind::Array || type.kind == Kind::Map; }
bool is_wide(const Type& type) { return type.kind == Kind::Decimal && formats::storage_width(type) > 8; }
bool is_bytes(const Type& type) { return type.is_text() || type.kind == Kind::Binary; }

struct ValueEncoder {
  void value(const formats::ColumnReader& column, std::size_t row) {
    if (column.is_null(row)) return mark(kAbsent);
    mark(kPresent);
    const Type& type = column.type();
    if (type.is_nested()) return nested(column, row);
    if (column.width() == 0) return text(column.text(row));
    if (type.is_floating()) return real(column.real(row));
    if (column.width() <= sizeof(std::int64_t)) return word(static_cast<std::uint64_t>(column.integer(row)) ^ kSignBit);
    const Int128 number = column.decimal(row).unscaled;
    word(static_cast<std::uint64_t>(number >> 64) ^ kSignBit);
    word(static_cast<std::uint64_t>(number));
  }

  [[gnu::flatten]] void nested(const formats::ColumnReader& column, std::size_t row) {
    const bool has_items = holds_items(column.type());
    const auto [first, count] = has_items ? column.items(row) : duckdb_list_entry{row, 1};
    for (std::size_t item = first; item < first + count; ++item) {
      if (has_items) mark(kPresent);
      for (const formats::ColumnReader& field : column.children()) value(field, item);
    }
    if (has_items) mark(kAbsent);
  }

  char* extend(std::size_t more) {
    const std::size_t size = bytes.size();
    bytes.resize(size + more);
    return bytes.data() + size;
  }

  void mark(char byte) { *extend(1) = byte; }
  void word(std::uint64_t number) {
    boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(extend(sizeof number)), number);
  }

  void real(double number) {
    has_negative_zero = has_negative_zero || (number == 0 && std::signbit(number));
    word(ordered_bits(number == 0 && !keeps_signs ? 0.0 : number));
  }

  void text(std::string_view rest) {
    for (std::size_t zero = rest.find(kAbsent); zero != std::string_view::npos; zero = rest.find(kAbsent)) {
      bytes.append(rest.substr(0, zero + 1));
      mark(kPresent);
      rest.remove_prefix(zero + 1);
    }
    std::fill_n(std::ranges::copy(rest, extend(rest.size() + 2)).out, 2, kAbsent);
  }

  Buffer& bytes;
  bool keeps_signs = false;
  bool has_negative_zero = false;
};

struct ValueDecoder {
  void value(formats::ColumnWriter& column, std::size_t row) {
    if (!is_present()) return column.set_null(row);
    const Type& type = column.type();
    if (is_bytes(type)) return text(column, row);
    if (type.is_floating()) return column.set_real(row, from_ordered_bits(word()));
    if (is_wide(type)) {
      const Int128 upper = static_cast<std::int64_t>(word() ^ kSignBit);
      return column.set_unscaled(row, (upper << 64) | word());
    }
    if (!type.is_nested()) return column.set_integer(row, static_cast<std::int64_t>(word() ^ kSignBit));
    if (!holds_items(type)) return fields(column, row);
    column.begin_items(row);
    while (is_present()) fields(column, column.add_item(row));
  }

  void fields(formats::ColumnWriter& column, std::size_t row) {
    const std::size_t count = column.type().fields.size() + (column.type().kind == Kind::Union ? 1 : 0);
    for (std::size_t field = 0; field < count; ++field) value(column.child(field), row);
  }

  std::string_view take(std::size_t size) { return std::exchange(rest, rest.substr(size)).substr(0, size); }
  bool is_present() { return take(1)[0] == kPresent; }
  std::uint64_t word() { return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(take(8).data())); }

  void text(formats::ColumnWriter& column, std::size_t row) {
    const std::string_view start = take(rest.find(kAbsent) + 1);
    if (!is_present()) return column.set_text(row, start.substr(0, start.size() - 1));
    std::string whole(start);
    for (bool more = true; more; more = is_present()) whole += take(rest.find(kAbsent) + 1);
    whole.pop_back();
    column.set_text(row, whole);
  }

  std::string_view rest;
};

}  // namespace

[[gnu::flatten]] void encode_value(const formats::ColumnReader& column, std::size_t row, Buffer& bytes) {
  ValueEncoder key{bytes};
  key.value(column, row);
  if (key.has_negative_zero) ValueEncoder{bytes, /*keeps_signs=*/true}.value(column, row);
  key.mark(key.has_negative_zero ? kPresent : kAbsent);
}

void decode_value(std::string_view encoding, formats::ColumnWriter& column, std::size_t row) {
  ValueDecoder{encoding.substr(encoding.back() == kAbsent ? 0 : encoding.size() / 2)}.value(column, row);
}

}  // namespace dipper::engine
