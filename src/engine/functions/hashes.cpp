// Digests, and the two hashes by which Hive buckets rows.
#include <fmt/format.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <array>
#include <bit>

#include "common/big_endian.h"
#include "common/handle.h"
#include "common/murmur.h"
#include "common/strings/characters.h"
#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

using std::string_view;
using std::uint32_t;
using std::uint64_t;

/// One algorithm's state. Looking an algorithm up takes longer than digesting a short text.
class Digest {
 public:
  explicit Digest(const char* name) : algorithm_(EVP_MD_fetch(nullptr, name, nullptr)) {}

  std::optional<string_view> hex_of(string_view bytes) {
    unsigned size = 0;
    if (!algorithm_ || EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) != 1 ||
        EVP_DigestUpdate(context_.get(), unsigned_data(bytes), bytes.size()) != 1 ||
        EVP_DigestFinal_ex(context_.get(), unsigned_data(digest_), &size) != 1) {
      return std::nullopt;
    }
    return string_view(hex_.data(), utf8::write_hex(hex_.data(), {digest_.data(), size}));
  }

 private:
  Handle<EVP_MD, EVP_MD_free> algorithm_;
  Handle<EVP_MD_CTX, EVP_MD_CTX_free> context_{EVP_MD_CTX_new()};
  std::string digest_ = std::string(EVP_MAX_MD_SIZE, '\0');
  std::array<char, std::size_t{2} * EVP_MAX_MD_SIZE> hex_{};
};

Kernel digest_kernel(const char* name) {
  return [name](Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
    Digest digest(name);
    rowwise([&](string_view bytes) { return digest.hex_of(bytes); })(arguments, result, rows);
  };
}

void sha2(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
  std::optional<Digest> digest;
  std::int64_t digest_bits = 0;
  rowwise([&](string_view bytes, std::int64_t bits) {
    if (!digest || bits != digest_bits) digest.emplace(fmt::format("SHA{}", bits == 0 ? 256 : bits).c_str());
    digest_bits = bits;
    return digest->hex_of(bytes);
  })(arguments, result, rows);
}

/// Takes bytes as they are, and anything else as its text.
std::vector<Overload> over_bytes(string_view as_binary, string_view as_text, const Kernel& kernel) {
  return {infallible({as_binary, kernel}), infallible({as_text, kernel})};
}

std::vector<Overload> digest_of(const char* name) {
  return over_bytes("(binary data) -> string", "(string text) -> string", digest_kernel(name));
}

uint32_t fold(uint64_t bits) { return static_cast<uint32_t>(bits ^ (bits >> 32)); }

/// The bits of a fixed-width value, as Java has them.
uint64_t bits_of(const Cell& cell) {
  if (!cell.type().is_floating()) return static_cast<uint64_t>(cell.column->integer(cell.row));
  const double number = cell.column->real(cell.row);
  return cell.type().kind == Kind::Float ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                         : std::bit_cast<uint64_t>(number);
}

/// `BigDecimal.hashCode`.
uint32_t decimal_hash(const Decimal& number) {
  const Int128 size = magnitude(number.unscaled);
  uint32_t hash = 0;
  for (int shift = 96; shift >= 0; shift -= 32) hash = (31 * hash) + static_cast<uint32_t>(size >> shift);
  return (31 * (number.unscaled < 0 ? 0 - hash : hash)) + number.scale;
}

uint32_t java_hash(const Cell& cell) {
  const Type& type = cell.type();
  if (type.is_text() || type.kind == Kind::Binary) {
    uint32_t hash = type.kind == Kind::String ? 0 : 1;
    for (const char byte : cell.column->text(cell.row)) {
      hash = (31 * hash) + static_cast<uint32_t>(std::int32_t{static_cast<signed char>(byte)});
    }
    return hash;
  }
  if (type.kind == Kind::Decimal) return decimal_hash(cell.column->decimal(cell.row).trimmed());
  if (type.kind == Kind::Timestamp || type.kind == Kind::Instant) {
    const auto seconds =
        static_cast<uint64_t>(calendar::floor_div(cell.column->integer(cell.row), calendar::kMicrosPerSecond));
    return fold((seconds << 30) |
                (calendar::floor_mod(cell.column->integer(cell.row), calendar::kMicrosPerSecond) * 1000));
  }
  return cell.column->width() == 8 ? fold(bits_of(cell)) : static_cast<uint32_t>(bits_of(cell));
}

uint32_t murmur(string_view bytes) { return murmur3<signed char>(bytes, 104729); }

uint32_t murmur_hash(const Cell& cell) {
  const Type& type = cell.type();
  if (type.is_text() || type.kind == Kind::Binary) return murmur(cell.column->text(cell.row));
  if (type.kind == Kind::Decimal) {
    const Int128 digits = cell.column->decimal(cell.row).trimmed().unscaled;
    return murmur(big_endian(digits, signed_width(digits)));
  }
  if (type.kind == Kind::Timestamp || type.kind == Kind::Instant) {
    return murmur(big_endian(fold(calendar::floor_div(cell.column->integer(cell.row), calendar::kMicrosPerSecond)),
                             sizeof(uint32_t)));
  }
  const std::size_t width = cell.column->width();
  uint64_t bits = bits_of(cell);
  // Hive takes a real number's bits for an integer, and hashes the real number nearest to that.
  if (type.kind == Kind::Float) bits = std::bit_cast<uint32_t>(static_cast<float>(static_cast<std::int32_t>(bits)));
  if (type.kind == Kind::Double) bits = std::bit_cast<uint64_t>(static_cast<double>(static_cast<std::int64_t>(bits)));
  return width == 1 ? static_cast<uint32_t>(bits) : murmur(big_endian(bits, width));
}

using ScalarHash = uint32_t (*)(const Cell&);

template <ScalarHash kScalar>
uint32_t hash_of(const Cell& cell) {
  if (cell.is_null()) return 0;
  const Kind kind = cell.type().kind;
  if (!cell.type().is_nested()) return kScalar(cell);
  if (kind == Kind::Union) return hash_of<kScalar>(cell.field(cell.column->child(0).integer(cell.row) + 1));
  uint32_t hash = 0;
  for (std::size_t index = 0; index < (kind == Kind::Struct ? cell.type().fields.size() : cell.size()); ++index) {
    const uint32_t part = hash_of<kScalar>(kind == Kind::Struct ? cell.field(index) : cell.item(index));
    hash = kind == Kind::Map ? hash + (part ^ hash_of<kScalar>(cell.item(index, 1))) : (31 * hash) + part;
  }
  return hash;
}

template <ScalarHash kScalar>
Overload row_hash() {
  return infallible({"(any values...) -> int", rowwise([](Rest values) {
                       uint32_t hash = 0;
                       for (const formats::ColumnReader& column : values.columns) {
                         hash = (31 * hash) + hash_of<kScalar>({&column, values.row});
                       }
                       return static_cast<std::int32_t>(hash);
                     })});
}

}  // namespace

Functions hash_functions() {
  return {
      {"md5", "The MD5 digest in hexadecimal.", digest_of("MD5")},
      {"sha1 sha", "The SHA-1 digest in hexadecimal.", digest_of("SHA1")},
      {"sha2", "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits.",
       over_bytes("(binary data, int bits) -> string", "(string text, int bits) -> string", sha2)},
      {"crc32", "The CRC-32 checksum.",
       over_bytes("(binary data) -> bigint", "(string text) -> bigint",
                  rowwise([](string_view bytes) { return crc32_z(0, unsigned_data(bytes), bytes.size()); }))},
      {"hash", "Hive's Java-style hash.", {row_hash<java_hash>()}},
      {"murmur_hash", "Hive's hash for buckets.", {row_hash<murmur_hash>()}},
  };
}

}  // namespace dipper::engine
