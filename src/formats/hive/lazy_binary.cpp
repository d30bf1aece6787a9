// LazyBinarySerDe: values in column order, behind bits that say which are present.
#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "formats/bytes.h"
#include "formats/hive/serdes.h"
#include "formats/vectors/cells.h"

namespace dipper::formats {
namespace {

constexpr std::size_t kSizeBytes = 4;
constexpr std::int64_t kLowSeconds = INT32_MAX;

/// Hadoop's variable-length integer: one byte, or a byte that gives the sign and the width of what follows.
std::int64_t take_vint(ByteReader& in) {
  const auto first = static_cast<std::int8_t>(in.byte());
  if (first >= -112) return first;
  const bool negative = first < -120;
  const auto width = static_cast<std::size_t>((negative ? -120 : -112) - first);
  std::uint64_t bits = 0;
  for (const char byte : in.take(width)) bits = (bits << 8) | static_cast<std::uint8_t>(byte);
  return static_cast<std::int64_t>(negative ? ~bits : bits);
}

void append_vint(std::string& out, std::int64_t number) {
  if (number >= -112 && number <= 127) return out.push_back(static_cast<char>(number));
  const auto bits = static_cast<std::uint64_t>(number < 0 ? ~number : number);
  const int width = (std::bit_width(bits) + 7) / 8;
  out += static_cast<char>((number < 0 ? -120 : -112) - width);
  out += big_endian(bits, width);
}

void append_sized(std::string& out, std::string_view bytes) {
  append_vint(out, std::ssize(bytes));
  out += bytes;
}

/// Nine digits backwards, so that round fractions become small numbers.
std::int64_t reverse_nanos(std::int64_t nanos) {
  std::int64_t reversed = 0;
  for (int digit = 0; digit < 9; ++digit, nanos /= 10) reversed = (reversed * 10) + (nanos % 10);
  return reversed;
}

Int128 take_micros(ByteReader& in) {
  const auto head = static_cast<std::int64_t>(signed_number(in.take(4)));
  Int128 seconds = head & kLowSeconds;
  std::int64_t reversed = head < 0 ? take_vint(in) : 0;
  if (reversed < 0) {
    reversed = ~reversed;
    seconds += Int128{take_vint(in)} << 31;
  }
  return (seconds * calendar::kMicrosPerSecond) + (reverse_nanos(reversed) / 1000);
}

void append_micros(std::string& out, std::int64_t micros) {
  const std::int64_t seconds = calendar::floor_div(micros, calendar::kMicrosPerSecond);
  const std::int64_t reversed = reverse_nanos(calendar::floor_mod(micros, calendar::kMicrosPerSecond) * 1000);
  const bool wide = seconds < 0 || seconds > kLowSeconds;
  out += big_endian((seconds & kLowSeconds) + (wide || reversed != 0 ? kLowSeconds + 1 : 0), 4);
  if (wide || reversed != 0) append_vint(out, wide ? ~reversed : reversed);
  if (wide) append_vint(out, seconds >> 31);
}

/// The bytes of one value. Those of a text or a nested value leave out its size.
std::string_view take_value(ByteReader& in, const Type& type) {
  if (type.is_nested()) return in.take(static_cast<std::int64_t>(signed_number(in.take(kSizeBytes))));
  if (type.is_text() || type.kind == Kind::Binary) return in.take(take_vint(in));
  const std::string_view start = in.rest();
  if (type.kind == Kind::Timestamp || type.kind == Kind::Instant) {
    take_micros(in);
  } else if (type.kind == Kind::Int || type.kind == Kind::BigInt || type.kind == Kind::Date) {
    take_vint(in);
  } else if (type.kind == Kind::Decimal) {
    take_vint(in);
    in.take(take_vint(in));
  } else {
    in.take(storage_width(type));
  }
  return start.substr(0, start.size() - in.rest().size());
}

using Bytes = std::optional<std::string_view>;

/// Calls `visit(index, bytes)` for each field of a row or a struct.
template <typename Visit>
void for_each_field(std::string_view bytes, const std::vector<Field>& fields, Visit visit) {
  ByteReader in(bytes);
  unsigned present = 0;
  for (std::size_t field = 0; field < fields.size(); ++field, present >>= 1) {
    if (field % 8 == 0) present = in.done() ? 0 : in.byte();
    visit(field, (present & 1) != 0 ? Bytes(take_value(in, fields[field].type)) : std::nullopt);
  }
}

void read(Bytes bytes, ColumnWriter& column, std::size_t row);

void read_items(ByteReader in, ColumnWriter& column, std::size_t row) {
  const std::vector<Field>& parts = column.type().fields;
  const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(take_vint(in), UINT32_MAX));
  const std::string_view present = in.take(((count * parts.size()) + 7) / 8);
  std::size_t bit = 0;
  const auto next = [&](const Type& type) {
    const bool found = ((present[bit / 8] >> (bit % 8)) & 1) != 0;
    ++bit;
    return found ? Bytes(take_value(in, type)) : std::nullopt;
  };
  MapFiller map(column, row);
  for (std::uint32_t index = 0; index < count; ++index) {
    const Bytes first = next(parts[0].type);
    if (parts.size() == 1) {
      read(first, column.child(0), column.add_item(row));
    } else if (const Bytes value = next(parts[1].type); first && !map.contains(*first)) {
      const std::size_t item = map.entry(*first).first;
      read(first, column.child(0), item);
      read(value, column.child(1), item);
    }
  }
}

void read(Bytes bytes, ColumnWriter& column, std::size_t row) {
  if (!bytes) return column.set_null(row);
  const Type& type = column.type();
  ByteReader in(*bytes);
  switch (type.kind) {
    case Kind::Boolean:
      return store_boolean(column, row, in.byte() != 0);
    case Kind::TinyInt:
    case Kind::SmallInt:
      return store_integer(column, row, signed_number(*bytes));
    case Kind::Int:
    case Kind::BigInt:
      return store_integer(column, row, take_vint(in));
    case Kind::Float:
    case Kind::Double:
      return column.set_real(row, big_endian_real(*bytes));
    case Kind::Decimal: {
      const std::int64_t scale = take_vint(in);
      return store_decimal(column, row, signed_number(in.take(take_vint(in))), scale);
    }
    case Kind::Date:
      return store_date(column, row, take_vint(in));
    case Kind::Timestamp:
    case Kind::Instant:
      return store_instant(column, row, take_micros(in), {});
    case Kind::Array:
    case Kind::Map:
      return read_items(in, column, row);
    case Kind::Struct:
      return for_each_field(*bytes, type.fields,
                            [&](std::size_t field, Bytes value) { read(value, column.child(field), row); });
    case Kind::Union: {
      ColumnWriter& chosen = choose_alternative(column, row, in.byte());
      return read(in.done() ? std::nullopt : Bytes(take_value(in, chosen.type())), chosen, row);
    }
    default:
      return store_text(column, row, *bytes);
  }
}

void write(const ColumnReader& column, std::size_t row, std::string& out);

/// Writes a value unless it is NULL, and notes that in the bits that begin at `bits`.
void write_present(const ColumnReader& column, std::size_t row, std::size_t bits, std::size_t bit, std::string& out) {
  if (column.is_null(row)) return;
  out[bits + (bit / 8)] = static_cast<char>(out[bits + (bit / 8)] | (1 << (bit % 8)));
  write(column, row, out);
}

void write_fields(Sources fields, std::size_t row, std::string& out) {
  std::size_t bits = 0;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (field % 8 == 0) bits = (out += '\0').size() - 1;
    write_present(fields[field], row, bits, field % 8, out);
  }
}

void write_nested(const ColumnReader& column, std::size_t row, std::string& out) {
  const Type& type = column.type();
  if (type.kind == Kind::Struct) return write_fields(column.children(), row, out);
  if (type.kind == Kind::Union) {
    const std::int64_t tag = column.child(0).integer(row);
    out += static_cast<char>(tag);
    if (!column.child(tag + 1).is_null(row)) write(column.child(tag + 1), row, out);
    return;
  }
  const auto [first, count] = column.items(row);
  const std::size_t parts = type.fields.size();
  append_vint(out, static_cast<std::int64_t>(count));
  const std::size_t bits = out.size();
  out.append(((count * parts) + 7) / 8, '\0');
  for (std::size_t bit = 0; bit < count * parts; ++bit) {
    write_present(column.child(bit % parts), first + (bit / parts), bits, bit, out);
  }
}

void write(const ColumnReader& column, std::size_t row, std::string& out) {
  const Type& type = column.type();
  if (type.is_nested()) {
    const std::size_t start = out.append(kSizeBytes, '\0').size();
    write_nested(column, row, out);
    out.replace(start - kSizeBytes, kSizeBytes, big_endian(out.size() - start, kSizeBytes));
  } else if (type.kind == Kind::Char) {
    const std::string_view text = column.text(row);
    append_sized(out, std::string(text).append(type.precision - utf8::length(text), ' '));
  } else if (type.is_text() || type.kind == Kind::Binary) {
    append_sized(out, column.text(row));
  } else if (type.kind == Kind::Timestamp || type.kind == Kind::Instant) {
    append_micros(out, column.integer(row));
  } else if (type.kind == Kind::Int || type.kind == Kind::BigInt || type.kind == Kind::Date) {
    append_vint(out, column.integer(row));
  } else if (type.kind == Kind::Decimal) {
    const Decimal number = column.decimal(row).trimmed();
    append_vint(out, number.scale);
    append_sized(out, big_endian(number.unscaled, signed_width(number.unscaled)));
  } else {
    out += java_bytes(column, row);
  }
}

class LazyBinaryDecoder final : public Decoder {
 public:
  explicit LazyBinaryDecoder(const std::vector<Field>& columns) : columns_(columns) {}

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    for_each_field(value, columns_, [&](std::size_t column, Bytes bytes) {
      if (targets[column] != nullptr) judge(targets, column, row, faults, [&] { read(bytes, *targets[column], row); });
    });
  }

  const std::vector<Field>& columns_;
};

class LazyBinaryEncoder final : public Encoder {
 public:
  void encode(Sources columns, std::size_t row, std::string& out) override { write_fields(columns, row, out); }
};

class LazyBinaryFormat final : public Format {
 public:
  using Format::Format;

  [[nodiscard]] std::unique_ptr<Decoder> decoder(const Cancellation& /*cancellation*/) const override {
    return std::make_unique<LazyBinaryDecoder>(columns());
  }
  [[nodiscard]] std::unique_ptr<Encoder> encoder(const Cancellation& /*cancellation*/) const override {
    return std::make_unique<LazyBinaryEncoder>();
  }
};

}  // namespace

std::unique_ptr<Format> make_lazy_binary_format(const Declaration& declaration) {
  refuse_kinds("LazyBinarySerDe", declaration.columns, {Kind::YearMonthInterval, Kind::DayTimeInterval, Kind::Void});
  return std::make_unique<LazyBinaryFormat>(declaration.columns);
}

}  // namespace dipper::formats
