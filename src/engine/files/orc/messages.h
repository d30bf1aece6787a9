#pragma once

#include <cstdint>
#include <optional>
#include <orc/Common.hh>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/protobuf/wire.h"

/// ORC files. Apache's library encodes and decodes their columns, one stripe at a time. Dipper reads and writes the
/// metadata around the stripes itself, because the library trusts it when it reads, and records no calendar when it
/// writes.
namespace dipper::engine::duck::orcfile {

/// One of ORC's Protobuf messages. The bytes must outlive it. Calls throw Malformed.
class Message {
 public:
  explicit Message(std::string_view bytes);

  /// The bits of a varint, or of a double.
  [[nodiscard]] std::optional<std::uint64_t> number(
      int field, formats::protobuf::Wire wire = formats::protobuf::Wire::Varint) const;
  [[nodiscard]] std::optional<std::string_view> bytes(int field) const;
  /// A repeated number, packed or not.
  [[nodiscard]] std::vector<std::uint64_t> numbers(int field) const;
  /// A repeated text or message.
  [[nodiscard]] std::vector<std::string_view> all(int field) const;

 private:
  std::vector<std::pair<std::int64_t, formats::protobuf::Occurrence>> fields_;
};

void put_number(std::string& message, int field, std::uint64_t number);
void put_bytes(std::string& message, int field, std::string_view bytes);
/// Appends a repeated number in its packed form.
void put_numbers(std::string& message, int field, const std::vector<std::uint64_t>& numbers);

/// How a file's streams and messages are cut into chunks and compressed.
struct Packing {
  static constexpr std::size_t kHeaderBytes = 3;
  /// A chunk's header has 23 bits for its size.
  static constexpr std::uint64_t kMaxBlockBytes = (1 << 23) - 1;

  /// Throws Malformed.
  [[nodiscard]] std::string unpack(std::string_view stored) const;
  /// Stores the bytes in chunks that are marked as not compressed.
  [[nodiscard]] std::string wrap(std::string_view bytes) const;

  orc::CompressionKind codec = orc::CompressionKind_NONE;
  std::uint64_t block_bytes = 256 << 10;
};

/// What comes before each chunk of a file that has a codec.
struct ChunkHeader {
  /// Takes `Packing::kHeaderBytes` bytes.
  static ChunkHeader of(std::string_view stored);
  [[nodiscard]] std::string stored() const;

  std::size_t bytes = 0;
  bool is_compressed = false;
};

/// Throws Malformed with the reason, unless the condition holds.
inline void expect(bool holds, const char* reason) {
  if (!holds) [[unlikely]] {
    throw formats::Malformed(reason);
  }
}

}  // namespace dipper::engine::duck::orcfile
