#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "common/big_endian.h"
#include "formats/codec.h"

/// The building blocks of the binary formats.
namespace dipper::formats {

static_assert(std::endian::native == std::endian::little);

/// Takes pieces off the front of a value. Each call throws Malformed if too few bytes are left. Every method is
/// inlined, however large the translation unit, so that a local reader stays in registers.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool done() const { return rest_.empty(); }

  /// A negative length converts to a huge size, and so throws Malformed.
  [[gnu::always_inline]] std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) fail("the value ends too soon, or a length in it is wrong");
    const std::string_view bytes(rest_.begin(), rest_.begin() + size);
    rest_.remove_prefix(size);
    return bytes;
  }

  [[gnu::always_inline]] std::uint8_t byte() { return take(1)[0]; }

  /// Takes the next byte if it equals `wanted`.
  [[gnu::always_inline]] bool take_if(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  template <typename Number>
  [[gnu::always_inline]] Number little_endian() {
    Number number{};
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

  /// Reads a number with seven bits in each byte, lowest bits first.
  [[gnu::always_inline]] std::uint64_t varint() {
    constexpr std::uint64_t kMarks = 0x8080808080808080;
    if (!rest_.empty() && (rest_[0] & 0x80) == 0) return byte();
    // A processor cannot foresee a number's length, so up to eight bytes are read without a branch on it.
    std::uint64_t word = kMarks;
    if (rest_.size() >= sizeof word) std::memcpy(&word, rest_.data(), sizeof word);
    const std::uint64_t ends = ~word & kMarks;
    if (ends == 0) return varint_by_bytes();
    rest_.remove_prefix((std::countr_zero(ends) + 1) / 8);
    word &= ends ^ (ends - 1);
    word = (word & 0x007F007F007F007F) | ((word & 0x7F007F007F007F00) >> 1);
    word = (word & 0x00003FFF00003FFF) | ((word & 0x3FFF00003FFF0000) >> 2);
    return (word & 0x000000000FFFFFFF) | ((word & 0x0FFFFFFF00000000) >> 4);
  }

 private:
  [[gnu::always_inline]] std::uint64_t varint_by_bytes() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      number |= (next & 0x7F) << shift;
      if (next < 0x80) return number;
    }
    fail("a number in the value has more than 10 bytes");
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void fail(const char* reason) { throw Malformed(reason); }

  std::string_view rest_;
};

constexpr std::uint64_t zigzag(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1) ^ (number >> 63);
}
constexpr std::int64_t unzigzag(std::uint64_t bits) { return static_cast<std::int64_t>((bits >> 1) ^ -(bits & 1)); }

inline void append_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

template <typename Number>
void append_little_endian(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

inline void append_real(std::string& out, double number, bool as_float) {
  as_float ? append_little_endian(out, static_cast<float>(number)) : append_little_endian(out, number);
}

/// Reads big-endian two's complement of any width. Throws BadValue past 128 bits.
inline Int128 signed_number(std::string_view bytes) {
  Int128 number = !bytes.empty() && static_cast<std::int8_t>(bytes[0]) < 0 ? -1 : 0;
  for (const char byte : bytes) {
    if (number >> 119 != number >> 127) throw BadValue("a number has more than 38 digits");
    number = (number << 8) | static_cast<std::uint8_t>(byte);
  }
  return number;
}

/// Reads a big-endian IEEE 754 number of 4 or 8 bytes.
inline double big_endian_real(std::string_view bytes) {
  const auto bits = static_cast<std::int64_t>(signed_number(bytes));
  return bytes.size() == 8 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::int32_t>(bits));
}

/// A number or a boolean in its type's own width, as Java's DataOutput writes it.
inline std::string java_bytes(const ColumnReader& column, std::size_t row) {
  const Type& type = column.type();
  if (type.kind == Kind::Double) return big_endian(std::bit_cast<std::int64_t>(column.real(row)), 8);
  if (type.kind == Kind::Float) return big_endian(std::bit_cast<std::int32_t>(static_cast<float>(column.real(row))), 4);
  return big_endian(column.integer(row), storage_width(type));
}

/// A schema registry's frame is a zero byte and a schema's id.
inline constexpr std::size_t kFrameBytes = 5;

/// The schema id in a value's frame. The value must have at least kFrameBytes bytes.
inline std::int32_t framed_id(std::string_view value) {
  return static_cast<std::int32_t>(signed_number(value.substr(1, 4)));
}

/// Whether a value begins with a frame whose id is small enough to have come from a registry.
inline bool looks_framed(std::string_view value) {
  return value.size() >= kFrameBytes && value[0] == 0 && value[1] == 0 && framed_id(value) > 0;
}

}  // namespace dipper::formats
