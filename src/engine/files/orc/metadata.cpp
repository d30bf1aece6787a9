// The fields' numbers are those of the specification's orc_proto.proto.
#include "engine/files/orc/metadata.h"

#include <algorithm>
#include <array>
#include <set>

#include "common/strings/utf8.h"

namespace dipper::engine::duck::orcfile {
namespace {

/// The first entry for a Kind is the one that is written.
constexpr auto kKinds = std::to_array<std::pair<orc::TypeKind, Kind>>({
    {orc::BOOLEAN, Kind::Boolean},
    {orc::BYTE, Kind::TinyInt},
    {orc::SHORT, Kind::SmallInt},
    {orc::INT, Kind::Int},
    {orc::LONG, Kind::BigInt},
    {orc::FLOAT, Kind::Float},
    {orc::DOUBLE, Kind::Double},
    {orc::STRING, Kind::String},
    {orc::BINARY, Kind::Binary},
    {orc::TIMESTAMP, Kind::Timestamp},
    {orc::LIST, Kind::Array},
    {orc::MAP, Kind::Map},
    {orc::STRUCT, Kind::Struct},
    {orc::UNION, Kind::Union},
    {orc::DECIMAL, Kind::Decimal},
    {orc::DATE, Kind::Date},
    {orc::VARCHAR, Kind::Varchar},
    {orc::CHAR, Kind::Char},
    {orc::TIMESTAMP_INSTANT, Kind::Instant},
});

constexpr const char* kDamagedTypes = "its list of types is damaged";

/// Builds the tree of columns from a footer's flat list.
struct TypeList {
  StoredColumn take(int depth) {
    constexpr int kMaxDepth = 100;
    expect(depth < kMaxDepth, "its types are nested more than 100 deep");
    expect(next < messages.size(), kDamagedTypes);
    const Message type(messages[next]);
    const std::uint64_t kind = type.number(1).value_or(0);
    expect(kind <= orc::GEOGRAPHY, "it has a type that Dipper does not know");
    // Shapes are stored as bytes.
    StoredColumn column{.id = next++, .kind = kind >= orc::GEOMETRY ? orc::BINARY : static_cast<orc::TypeKind>(kind)};
    column.is_encrypted = encrypted.contains(column.id);
    column.holds_micros = column.kind == orc::LONG && std::ranges::any_of(type.all(7), [](std::string_view attribute) {
                            const Message pair(attribute);
                            return pair.bytes(1) == "spark.sql.catalyst.type" && pair.bytes(2) == "timestamp_ntz";
                          });
    if (column.kind == orc::DECIMAL) {
      const std::uint64_t precision = type.number(5).value_or(0);
      const std::uint64_t scale = precision > 0 ? type.number(6).value_or(0) : 0;
      expect(precision <= kMaxPrecision && scale <= precision, kDamagedTypes);
      column.precision = static_cast<int>(precision);
      column.scale = static_cast<int>(scale);
    } else {
      column.precision = static_cast<int>(std::min<std::uint64_t>(type.number(4).value_or(0), INT32_MAX));
    }
    for (const std::uint64_t part : type.numbers(2)) {
      expect(part == next, kDamagedTypes);
      column.parts.push_back(take(depth + 1));
    }
    const std::vector<std::string_view> names = type.all(3);
    expect(has_right_parts(column, names.size()), kDamagedTypes);
    for (std::size_t field = 0; column.kind == orc::STRUCT && field < names.size(); ++field) {
      column.parts[field].name = utf8::repair(names[field]);
    }
    return column;
  }

  static bool has_right_parts(const StoredColumn& column, std::size_t names) {
    const std::size_t parts = column.parts.size();
    if (column.kind == orc::STRUCT) return parts == names;
    if (column.kind == orc::UNION) return parts > 0 && parts <= INT8_MAX;
    if (column.kind == orc::MAP) return parts == 2;
    return parts == (column.kind == orc::LIST ? 1U : 0U);
  }

  std::vector<std::string_view> messages;
  std::set<std::uint64_t> encrypted;
  std::uint32_t next = 0;
};

void read_types(const Message& footer, Tail& tail) {
  TypeList types{footer.all(4)};
  for (const std::string_view variant : Message(footer.bytes(10).value_or("")).all(3)) {
    types.encrypted.insert(Message(variant).number(1).value_or(0));
  }
  if (types.messages.empty() && tail.rows == 0) return;
  tail.root = types.take(0);
  tail.column_count = types.next;
  expect(types.next == types.messages.size(), kDamagedTypes);
  expect(tail.root.kind == orc::STRUCT, "its rows are single values, without columns");
}

void read_stripes(const Message& footer, Tail& tail) {
  constexpr std::uint64_t kMaxRows = std::uint64_t{1} << 40;
  std::uint64_t rows = 0;
  std::uint64_t end = 0;
  for (const std::string_view each : footer.all(3)) {
    const Message entry(each);
    const auto number = [&](int field) { return entry.number(field).value_or(0); };
    const Stripe stripe{number(1), number(2), number(3), number(4), number(5), rows};
    const std::uint64_t limit = tail.stripe_statistics_offset;
    expect(std::max({stripe.offset, stripe.index_bytes, stripe.data_bytes, stripe.footer_bytes}) <= limit &&
               stripe.offset >= end && stripe.offset + stripe.bytes() <= limit && stripe.rows < kMaxRows,
           "a stripe lies outside the file, so a part of the file may be missing");
    end = stripe.offset + stripe.bytes();
    rows += stripe.rows;
    tail.stripes.push_back(stripe);
  }
  expect(rows == tail.rows, "its stripes do not add up to its number of rows");
}

void put_stripe(std::string& footer, const Stripe& stripe) {
  std::string entry;
  int field = 0;
  for (const std::uint64_t number :
       {stripe.offset, stripe.index_bytes, stripe.data_bytes, stripe.footer_bytes, stripe.rows}) {
    put_number(entry, ++field, number);
  }
  put_bytes(footer, 3, entry);
}

void put_types(std::string& footer, const StoredColumn& root, orc::TypeKind timestamp) {
  root.for_each([&](const StoredColumn& column) {
    std::string type;
    put_number(type, 1, column.kind == orc::TIMESTAMP ? timestamp : column.kind);
    std::vector<std::uint64_t> ids;
    for (const StoredColumn& part : column.parts) ids.push_back(part.id);
    put_numbers(type, 2, ids);
    for (const StoredColumn& part : column.parts) {
      if (column.kind == orc::STRUCT) put_bytes(type, 3, part.name);
    }
    if (column.kind == orc::CHAR || column.kind == orc::VARCHAR) put_number(type, 4, column.precision);
    if (column.kind == orc::DECIMAL) {
      put_number(type, 5, column.precision);
      put_number(type, 6, column.scale);
    }
    put_bytes(footer, 4, type);
  });
}

std::string postscript_of(const Tail& tail, std::size_t footer_bytes, std::size_t statistics_bytes) {
  std::string postscript;
  put_number(postscript, 1, footer_bytes);
  put_number(postscript, 2, tail.packing.codec);
  put_number(postscript, 3, tail.packing.block_bytes);
  put_numbers(postscript, 4, tail.version);
  put_number(postscript, 5, statistics_bytes);
  put_number(postscript, 6, tail.writer_version);
  put_bytes(postscript, 8000, kMagic);
  return postscript;
}

/// Returns the postscript, which lies before the file's last byte.
std::string read_postscript(const storage::Reader& file) {
  constexpr const char* kForeign = "it is in another format";
  const std::uint64_t size = file.stamp().size;
  expect(size > kMagic.size(), "it is too short");
  const std::string end =
      read_bytes(file, size - std::min<std::uint64_t>(size, 256), std::min<std::uint64_t>(size, 256));
  const std::size_t length = static_cast<std::uint8_t>(end.back());
  const std::string postscript = length < end.size() ? end.substr(end.size() - 1 - length, length) : "";
  if (postscript.ends_with(kMagic)) return postscript;
  expect(read_bytes(file, 0, kMagic.size()) == kMagic, kForeign);
  // Only Hive 0.11 ends a file without the magic word. Its postscript starts with the footer's length.
  expect(postscript.starts_with('\x08') && length < 32, "it is cut short, or is still being written");
  return postscript;
}

}  // namespace

std::string read_bytes(const storage::Reader& file, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  if (size > 0) file.read(offset, bytes);
  return bytes;
}

StoredColumn StoredColumn::of(const Field& field, std::uint32_t& id) {
  StoredColumn column{
      .id = id++,
      .kind = std::ranges::find(kKinds, field.type.kind, &std::pair<orc::TypeKind, Kind>::second)->first,
      .name = field.name,
      .precision = field.type.precision,
      .scale = field.type.scale};
  for (const Field& part : field.type.fields) column.parts.push_back(of(part, id));
  return column;
}

Type StoredColumn::type() const {
  constexpr int kHive11Scale = 10;
  if (holds_micros) return Kind::Timestamp;
  const Kind own = std::ranges::find(kKinds, kind, &std::pair<orc::TypeKind, Kind>::first)->second;
  if (own == Kind::Decimal) {
    return Type::decimal(precision > 0 ? precision : kMaxPrecision, precision > 0 ? scale : kHive11Scale);
  }
  if (own == Kind::Char || own == Kind::Varchar) {
    const bool fits = precision > 0 && precision <= (own == Kind::Char ? kMaxCharLength : kMaxVarcharLength);
    return fits ? Type::sized(own, precision) : Kind::String;
  }
  std::vector<Field> fields;
  for (const StoredColumn& part : parts) fields.push_back({part.name, part.type()});
  if (own == Kind::Array) return Type::array(fields[0].type);
  if (own == Kind::Map) return Type::map(fields[0].type, fields[1].type);
  if (own == Kind::Union) return Type::union_of(types_of(fields));
  return own == Kind::Struct ? Type::structure(std::move(fields)) : own;
}

Tail Tail::read(const storage::Reader& file) {
  const std::string postscript_bytes = read_postscript(file);
  const Message postscript(postscript_bytes);
  Tail tail;
  const std::uint64_t codec = postscript.number(2).value_or(0);
  expect(codec != orc::CompressionKind_ZSTD + 1, "it is compressed with Brotli, which Dipper does not support");
  expect(codec <= orc::CompressionKind_ZSTD, "it has a codec that Dipper does not know");
  tail.packing.codec = static_cast<orc::CompressionKind>(codec);
  if (codec != orc::CompressionKind_NONE) {
    tail.packing.block_bytes = postscript.number(3).value_or(tail.packing.block_bytes);
  }
  tail.version = postscript.numbers(4);
  expect(tail.version.empty() || tail.version[0] == 0, "it has a version of the format that Dipper does not know");
  tail.writer_version = postscript.number(6).value_or(0);
  tail.stripe_statistics_bytes = postscript.number(5).value_or(0);
  const std::uint64_t footer_size = postscript.number(1).value_or(0);
  const std::uint64_t footer_end = file.stamp().size - 1 - postscript_bytes.size();
  expect(footer_size > 0 && footer_size <= footer_end && tail.stripe_statistics_bytes <= footer_end - footer_size &&
             tail.packing.block_bytes > 0 && tail.packing.block_bytes <= Packing::kMaxBlockBytes + 1,
         "its end is damaged or cut off");
  tail.stripe_statistics_offset = footer_end - footer_size - tail.stripe_statistics_bytes;

  const std::string footer_bytes = tail.packing.unpack(read_bytes(file, footer_end - footer_size, footer_size));
  const Message footer(footer_bytes);
  tail.rows = footer.number(6).value_or(0);
  tail.stride = static_cast<std::uint32_t>(footer.number(8).value_or(0));
  tail.writer = footer.number(9).value_or(orc::ORC_JAVA_WRITER);
  if (const std::uint64_t calendar = footer.number(11).value_or(0); calendar != 0) tail.is_proleptic = calendar == 2;
  tail.software_version = footer.bytes(12).value_or("");
  read_types(footer, tail);
  read_stripes(footer, tail);
  for (const std::string_view column : footer.all(7)) tail.statistics.emplace_back(column);
  if (tail.statistics.size() != tail.column_count) tail.statistics.clear();
  return tail;
}

std::vector<std::string> Tail::read_stripe_statistics(const storage::Reader& file) const {
  const std::string metadata = packing.unpack(read_bytes(file, stripe_statistics_offset, stripe_statistics_bytes));
  const std::vector<std::string_view> entries = Message(metadata).all(1);
  if (entries.size() != stripes.size()) return {};
  return {entries.begin(), entries.end()};
}

std::string Tail::bytes(const std::vector<std::string>& stripe_statistics) const {
  std::string metadata;
  for (const std::string& stripe : stripe_statistics) put_bytes(metadata, 1, stripe);
  std::string footer;
  put_number(footer, 1, kMagic.size());
  put_number(footer, 2, stripes.empty() ? kMagic.size() : stripes.back().offset + stripes.back().bytes());
  for (const Stripe& stripe : stripes) put_stripe(footer, stripe);
  put_types(footer, root, orc::TIMESTAMP);
  put_number(footer, 6, rows);
  for (const std::string& column : statistics) put_bytes(footer, 7, column);
  put_number(footer, 8, stride);
  put_number(footer, 9, writer);
  put_number(footer, 11, 2);
  put_bytes(footer, 12, software_version);
  metadata = packing.wrap(metadata);
  footer = packing.wrap(footer);
  const std::string postscript = postscript_of(*this, footer.size(), metadata.size());
  return metadata + footer + postscript + static_cast<char>(postscript.size());
}

std::string Tail::for_library(const Stripe& stripe) const {
  std::string footer;
  put_stripe(footer, stripe);
  put_types(footer, root, orc::TIMESTAMP_INSTANT);
  put_number(footer, 6, stripe.rows);
  put_number(footer, 8, stride);
  // The library takes this for a writer with faulty Bloom filters, and so does not load them whenever it seeks.
  put_number(footer, 9, orc::ORC_CPP_WRITER);
  std::string message;
  put_bytes(message, 1, postscript_of(*this, 0, 0));
  put_bytes(message, 2, footer);
  return message;
}

StripeFooter StripeFooter::read(const storage::Reader& file, const Tail& tail, const Stripe& stripe) {
  constexpr const char* kDamaged = "a stripe's footer is damaged";
  const std::string bytes = tail.packing.unpack(read_bytes(file, stripe.footer_offset(), stripe.footer_bytes));
  const Message message(bytes);
  StripeFooter footer;
  std::uint64_t offset = stripe.offset;
  for (const std::string_view each : message.all(1)) {
    const Message stream(each);
    const std::uint64_t column = stream.number(2).value_or(0);
    const std::uint64_t size = stream.number(3).value_or(0);
    const std::uint64_t kind = stream.number(1).value_or(UINT64_MAX);
    expect(column < tail.column_count && size <= stripe.footer_offset() - offset && kind <= INT32_MAX, kDamaged);
    footer.streams.push_back({kind, static_cast<std::uint32_t>(column), offset, size});
    offset += size;
  }
  for (const std::string_view encoding : message.all(2)) footer.encodings.emplace_back(encoding);
  expect(footer.encodings.size() == tail.column_count, kDamaged);
  footer.zone = message.bytes(3).value_or("");
  return footer;
}

std::string StripeFooter::message() const {
  std::string footer;
  for (const Stream& stream : streams) {
    std::string entry;
    put_number(entry, 1, stream.kind);
    put_number(entry, 2, stream.column);
    put_number(entry, 3, stream.bytes);
    put_bytes(footer, 1, entry);
  }
  for (const std::string& encoding : encodings) put_bytes(footer, 2, encoding);
  put_bytes(footer, 3, zone);
  return footer;
}

const Stream* StripeFooter::find(std::uint32_t column, orc::StreamKind kind) const {
  const auto found = std::ranges::find_if(
      streams, [&](const Stream& stream) { return stream.column == column && stream.kind == kind; });
  return found != streams.end() ? &*found : nullptr;
}

}  // namespace dipper::engine::duck::orcfile
