#include "engine/files/orc/messages.h"

#include <lz4.h>

#include "formats/schema/decompress.h"

namespace orc {
// The library exports its decompressor of LZO, but installs no header for it.
// NOLINTNEXTLINE(readability-identifier-naming)
std::uint64_t lzoDecompress(const char* input, const char* input_end, char* output, char* output_end);
}  // namespace orc

namespace dipper::engine::duck::orcfile {
namespace {

using formats::protobuf::Wire;

constexpr const char* kDamagedMessage = "its metadata is damaged";

std::string_view unpack_chunk(const Packing& packing, std::string_view chunk, Buffer& out) {
  using formats::Compression;
  if (packing.codec == orc::CompressionKind_ZLIB) return formats::decompress(Compression::Deflate, chunk, out);
  if (packing.codec == orc::CompressionKind_SNAPPY) return formats::decompress(Compression::Snappy, chunk, out);
  if (packing.codec == orc::CompressionKind_ZSTD) return formats::decompress(Compression::Zstd, chunk, out);
  out.resize(packing.block_bytes);
  if (packing.codec == orc::CompressionKind_LZO) {
    return out.view().substr(0, orc::lzoDecompress(chunk.begin(), chunk.end(), out.data(), out.data() + out.size()));
  }
  const int size =
      LZ4_decompress_safe(chunk.begin(), out.data(), static_cast<int>(chunk.size()), static_cast<int>(out.size()));
  expect(size >= 0, kDamagedMessage);
  return out.view().substr(0, size);
}

}  // namespace

Message::Message(std::string_view bytes) {
  try {
    formats::protobuf::for_each_field(
        bytes, [&](std::uint64_t field, const auto& occurrence) { fields_.emplace_back(field, occurrence); });
  } catch (const formats::Malformed&) {
    throw formats::Malformed(kDamagedMessage);
  }
}

std::optional<std::uint64_t> Message::number(int field, Wire wire) const {
  std::optional<std::uint64_t> last;
  for (const auto& [number, occurrence] : fields_) {
    if (number != field) continue;
    expect(occurrence.wire == wire, kDamagedMessage);
    last = occurrence.bits;
  }
  return last;
}

std::optional<std::string_view> Message::bytes(int field) const {
  const std::vector<std::string_view> found = all(field);
  return found.empty() ? std::nullopt : std::optional(found.back());
}

std::vector<std::uint64_t> Message::numbers(int field) const {
  std::vector<std::uint64_t> found;
  for (const auto& [number, occurrence] : fields_) {
    if (number != field) continue;
    if (occurrence.wire == Wire::Varint) found.push_back(occurrence.bits);
    for (formats::ByteReader in(occurrence.bytes); !in.done();) found.push_back(in.varint());
  }
  return found;
}

std::vector<std::string_view> Message::all(int field) const {
  std::vector<std::string_view> found;
  for (const auto& [number, occurrence] : fields_) {
    if (number != field) continue;
    expect(occurrence.wire == Wire::Sized, kDamagedMessage);
    found.push_back(occurrence.bytes);
  }
  return found;
}

void put_number(std::string& message, int field, std::uint64_t number) {
  formats::protobuf::append_tag(message, field, Wire::Varint);
  formats::append_varint(message, number);
}

void put_bytes(std::string& message, int field, std::string_view bytes) {
  formats::protobuf::append_sized(message, field, [&] { message += bytes; });
}

void put_numbers(std::string& message, int field, const std::vector<std::uint64_t>& numbers) {
  if (numbers.empty()) return;
  formats::protobuf::append_sized(message, field, [&] {
    for (const std::uint64_t number : numbers) formats::append_varint(message, number);
  });
}

ChunkHeader ChunkHeader::of(std::string_view stored) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, stored.begin(), Packing::kHeaderBytes);
  return {bits >> 1, (bits & 1) == 0};
}

std::string ChunkHeader::stored() const {
  std::string header;
  formats::append_little_endian(header, (bytes << 1) | (is_compressed ? 0 : 1));
  return header.substr(0, Packing::kHeaderBytes);
}

std::string Packing::unpack(std::string_view stored) const {
  constexpr std::size_t kMaxMessageBytes = std::size_t{256} << 20;
  if (codec == orc::CompressionKind_NONE) return std::string(stored);
  std::string bytes;
  Buffer scratch;
  while (!stored.empty()) {
    expect(stored.size() >= kHeaderBytes, kDamagedMessage);
    const ChunkHeader header = ChunkHeader::of(stored);
    const std::string_view chunk = stored.substr(kHeaderBytes, header.bytes);
    expect(chunk.size() == header.bytes, kDamagedMessage);
    stored.remove_prefix(kHeaderBytes + chunk.size());
    try {
      bytes += header.is_compressed ? unpack_chunk(*this, chunk, scratch) : chunk;
    } catch (const formats::BadValue&) {
      throw formats::Malformed(kDamagedMessage);
    }
    expect(bytes.size() <= kMaxMessageBytes, "a part of its metadata has more than 256 MiB");
  }
  return bytes;
}

std::string Packing::wrap(std::string_view bytes) const {
  if (codec == orc::CompressionKind_NONE) return std::string(bytes);
  std::string stored;
  while (!bytes.empty()) {
    const std::string_view chunk = bytes.substr(0, block_bytes);
    stored += ChunkHeader{.bytes = chunk.size()}.stored();
    stored += chunk;
    bytes.remove_prefix(chunk.size());
  }
  return stored;
}

}  // namespace dipper::engine::duck::orcfile
