#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "common/buffer.h"
#include "common/config/properties.h"
#include "formats/bytes.h"
#include "formats/schema/decompress.h"

/// Avro's object container files: a header, then blocks of datums that each end in the header's sync marker.
namespace dipper::formats::avro {

inline constexpr std::string_view kContainerMagic = "Obj\x01";
inline constexpr std::size_t kSyncBytes = 16;

/// The views lie in the reader's input.
struct ContainerHeader {
  std::string_view schema;
  std::string_view codec = "null";
  std::string_view sync;
  /// The other entries of the file's metadata.
  std::map<std::string_view, std::string_view> metadata;
};

struct Block {
  std::int64_t datums = 0;
  /// As the codec left them.
  std::string_view bytes;
};

/// Both throw Malformed.
ContainerHeader take_header(ByteReader& in);
Block take_block(ByteReader& in, std::string_view sync);
/// Whether Dipper reads and writes the codec.
bool is_known_codec(std::string_view codec);
/// The datums of a block, which may lie in `scratch`. Throws BadValue, also if they decompress to over `most` bytes.
std::string_view open_block(std::string_view codec, std::string_view block, Buffer& scratch,
                            std::size_t most = kMaxDecompressedBytes);

/// `metadata` holds `avro.schema` and `avro.codec`.
std::string container_header(const Properties& metadata, std::string_view sync);
/// Compresses the datums, and appends them to `out` as a block.
void append_block(std::string& out, std::string_view codec, std::int64_t count, std::string_view datums,
                  std::string_view sync);

}  // namespace dipper::formats::avro
