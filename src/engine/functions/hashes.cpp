// Digests, and the two hashes by which Hive buckets rows.
#include <fmt/format.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <bit>

#include "common/big_endian.h"
#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

using std::string_view;
using std::uint32_t;
using std::uint64_t;

std::optional<std::string> digest(string_view bytes, const EVP_MD* algorithm) {
  std::string result(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  if (algorithm == nullptr ||
      EVP_Digest(bytes.data(), bytes.size(), unsigned_data(result), &size, algorithm, nullptr) != 1) {
    return std::nullopt;
  }
  return to_hex(string_view(result).substr(0, size));
}

std::optional<std::string> sha2(string_view bytes, std::int64_t bits) {
  return digest(bytes, EVP_get_digestbyname(fmt::format("SHA{}", bits == 0 ? 256 : bits).c_str()));
}

/// Takes bytes as they are, and anything else as its text.
std::vector<Overload> over_bytes(string_view as_binary, string_view as_text, const Kernel& kernel) {
  return {{as_binary, kernel}, {as_text, kernel}};
}

std::vector<Overload> digest_of(const EVP_MD* (*algorithm)()) {
  return over_bytes("(binary data) -> string", "(string text) -> string",
                    rowwise([algorithm](string_view bytes) { return digest(bytes, algorithm()); }));
}

uint32_t fold(uint64_t bits) { return static_cast<uint32_t>(bits ^ (bits >> 32)); }

/// The bits of a fixed-width value, as Java has them.
uint64_t bits_of(const Value& value, const Type& type) {
  if (type.kind == Kind::Float) return std::bit_cast<uint32_t>(static_cast<float>(value.real()));
  return type.kind == Kind::Double ? std::bit_cast<uint64_t>(value.real()) : static_cast<uint64_t>(value.integer());
}

/// `BigDecimal.hashCode`.
uint32_t decimal_hash(const Decimal& number) {
  const Int128 magnitude = number.unscaled < 0 ? -number.unscaled : number.unscaled;
  uint32_t hash = 0;
  for (int shift = 96; shift >= 0; shift -= 32) hash = (31 * hash) + static_cast<uint32_t>(magnitude >> shift);
  return (31 * (number.unscaled < 0 ? 0 - hash : hash)) + number.scale;
}

uint32_t java_hash(const Value& value, const Type& type) {
  if (type.is_text() || type.kind == Kind::Binary) {
    uint32_t hash = type.kind == Kind::String ? 0 : 1;
    for (const char byte : value.text()) {
      hash = (31 * hash) + static_cast<uint32_t>(std::int32_t{static_cast<signed char>(byte)});
    }
    return hash;
  }
  if (type.kind == Kind::Decimal) return decimal_hash(Decimal{value.unscaled(), type.scale}.trimmed());
  if (type.kind == Kind::Timestamp || type.kind == Kind::Instant) {
    const auto seconds = static_cast<uint64_t>(calendar::floor_div(value.integer(), calendar::kMicrosPerSecond));
    return fold((seconds << 30) | (calendar::floor_mod(value.integer(), calendar::kMicrosPerSecond) * 1000));
  }
  return formats::storage_width(type) == 8 ? fold(bits_of(value, type)) : static_cast<uint32_t>(bits_of(value, type));
}

/// MurmurHash3 in 32 bits with Hive's seed. No library's will do, because Hive extends the sign of the last bytes.
uint32_t murmur(string_view bytes) {
  const auto mixed = [](uint32_t block) { return std::rotl(block * 0xCC9E2D51, 15) * 0x1B873593; };
  uint32_t hash = 104729;
  std::size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) {
    uint32_t block = 0;
    for (std::size_t byte = 0; byte < 4; ++byte) block |= uint32_t{unsigned_data(bytes)[at + byte]} << (8 * byte);
    hash = (std::rotl(hash ^ mixed(block), 13) * 5) + 0xE6546B64;
  }
  uint32_t tail = 0;
  for (std::size_t byte = 0; at + byte < bytes.size(); ++byte) {
    tail ^= static_cast<uint32_t>(std::int32_t{static_cast<signed char>(bytes[at + byte])}) << (8 * byte);
  }
  hash ^= mixed(tail) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6B;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35;
  return hash ^ (hash >> 16);
}

uint32_t murmur_hash(const Value& value, const Type& type) {
  if (type.is_text() || type.kind == Kind::Binary) return murmur(value.text());
  if (type.kind == Kind::Decimal) {
    const Int128 digits = Decimal{value.unscaled(), type.scale}.trimmed().unscaled;
    return murmur(big_endian(digits, signed_width(digits)));
  }
  if (type.kind == Kind::Timestamp || type.kind == Kind::Instant) {
    return murmur_hash(Value::of_integer(fold(calendar::floor_div(value.integer(), calendar::kMicrosPerSecond))),
                       Kind::Int);
  }
  const std::size_t width = formats::storage_width(type);
  uint64_t bits = bits_of(value, type);
  // Hive takes a real number's bits for an integer, and hashes the real number nearest to that.
  if (type.kind == Kind::Float) bits = std::bit_cast<uint32_t>(static_cast<float>(static_cast<std::int32_t>(bits)));
  if (type.kind == Kind::Double) bits = std::bit_cast<uint64_t>(static_cast<double>(static_cast<std::int64_t>(bits)));
  return width == 1 ? static_cast<uint32_t>(bits) : murmur(big_endian(bits, width));
}

using ScalarHash = uint32_t (*)(const Value&, const Type&);

uint32_t hash_of(const Value& value, const Type& type, ScalarHash scalar) {
  if (value.is_null()) return 0;
  if (!type.is_nested()) return scalar(value, type);
  const Value::Items& items = value.items();
  if (type.kind == Kind::Union) {
    return hash_of(items[items[0].integer() + 1], type.fields[items[0].integer()].type, scalar);
  }
  uint32_t hash = 0;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (type.kind == Kind::Map) {
      hash +=
          hash_of(items[index].items()[0], type.key(), scalar) ^ hash_of(items[index].items()[1], type.value(), scalar);
    } else {
      hash = (31 * hash) + hash_of(items[index], type.fields[type.kind == Kind::Array ? 0 : index].type, scalar);
    }
  }
  return hash;
}

Overload row_hash(ScalarHash scalar) {
  return {"(any values...) -> int", rowwise([scalar](Rest values) {
            uint32_t hash = 0;
            for (const formats::ColumnReader& column : values.columns) {
              hash = (31 * hash) + hash_of(column.value(values.row), column.type(), scalar);
            }
            return static_cast<std::int32_t>(hash);
          })};
}

}  // namespace

Functions hash_functions() {
  return {
      {"md5", "The MD5 digest in hexadecimal.", digest_of(EVP_md5)},
      {"sha1 sha", "The SHA-1 digest in hexadecimal.", digest_of(EVP_sha1)},
      {"sha2", "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits.",
       over_bytes("(binary data, int bits) -> string", "(string text, int bits) -> string", rowwise(sha2))},
      {"crc32", "The CRC-32 checksum.",
       over_bytes("(binary data) -> bigint", "(string text) -> bigint",
                  rowwise([](string_view bytes) { return crc32_z(0, unsigned_data(bytes), bytes.size()); }))},
      {"hash", "Hive's Java-style hash.", {row_hash(java_hash)}},
      {"murmur_hash", "Hive's hash for buckets.", {row_hash(murmur_hash)}},
  };
}

}  // namespace dipper::engine
