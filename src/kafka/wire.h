#pragma once

#include <boost/endian/conversion.hpp>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"

namespace dipper::kafka {

[[noreturn]] void throw_corrupt(const char* reason);

/// Reads the primitives of Kafka's protocol from untrusted bytes. Throws CorruptReply instead of reading past the end.
/// Lengths are compact, and structures end in tagged fields, if the message's version is `flexible`.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes = {}, bool flexible = false) : rest_(bytes), flexible_(flexible) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  [[gnu::always_inline]] std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw_corrupt("a length reaches past the end of its data");
    const std::string_view bytes(rest_.begin(), rest_.begin() + size);
    rest_.remove_prefix(size);
    return bytes;
  }

  template <std::integral T>
  [[gnu::always_inline]] T fixed() {
    T number{};
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return boost::endian::big_to_native(number);
  }

  [[gnu::always_inline]] std::uint64_t unsigned_varint() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    throw_corrupt("a variable-length number is too long");
  }

  std::int64_t varint() {
    const std::uint64_t zigzag = unsigned_varint();
    return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }

  /// A record's key, value or header part.
  std::optional<std::string_view> varint_bytes() {
    const std::int64_t size = varint();
    return size < 0 ? std::nullopt : std::optional(take(size));
  }

  // A null string, byte field or array reads as an empty one.
  std::string_view string() { return take(length<std::int16_t>()); }
  std::string_view bytes() { return take(length<std::int32_t>()); }
  std::uint64_t array_size() { return length<std::int32_t>(); }

  void skip_tagged_fields() {
    for (std::uint64_t count = flexible_ ? unsigned_varint() : 0; count > 0; --count) {
      unsigned_varint();
      take(unsigned_varint());
    }
  }

 private:
  template <typename Classic>
  std::uint64_t length() {
    if (!flexible_) return std::max<Classic>(fixed<Classic>(), 0);
    return std::max<std::uint64_t>(unsigned_varint(), 1) - 1;
  }

  std::string_view rest_;
  bool flexible_;
};

/// Writes what WireReader reads.
class WireWriter {
 public:
  explicit WireWriter(bool flexible = false) : flexible_(flexible) {}

  [[nodiscard]] const std::string& written() const { return bytes_; }

  void raw(std::string_view bytes) { bytes_ += bytes; }

  template <std::integral T>
  void fixed(T number) {
    number = boost::endian::native_to_big(number);
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  void unsigned_varint(std::uint64_t number);
  void varint(std::int64_t number);
  void varint_bytes(std::optional<std::string_view> bytes);
  void string(std::string_view text);
  void array_size(std::size_t size);
  void no_tagged_fields();

 private:
  std::string bytes_;
  bool flexible_;
};

}  // namespace dipper::kafka
