#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "common/buffer.h"
#include "formats/codec.h"

namespace dipper::formats {

/// The ways in which a file, a block or a record's value may be compressed. Gzip and Zlib each take the other too.
enum class Compression : std::uint8_t { Gzip, Zlib, Deflate, Bzip2, Zstd, Lz4Frame, Snappy };

inline constexpr std::size_t kMaxDecompressedBytes = std::size_t{64} << 20;
inline constexpr std::string_view kGzipMagic = "\x1F\x8B\x08";

/// Thrown for a zstd frame that needs a window of over 128 MiB.
class WindowTooLarge : public Malformed {
 public:
  using Malformed::Malformed;
};

/// Decompresses any number of members or frames in a row, from pieces of any size. Not thread-safe.
class FrameDecompressor {
 public:
  struct Progress {
    std::size_t taken = 0;
    std::size_t written = 0;
    /// Whether a frame has been checked, and written to its end.
    bool ends_frame = false;
  };

  /// Takes every compression but Snappy, which has no frames.
  static std::unique_ptr<FrameDecompressor> of(Compression compression);

  FrameDecompressor() = default;
  FrameDecompressor(const FrameDecompressor&) = delete;
  FrameDecompressor& operator=(const FrameDecompressor&) = delete;
  virtual ~FrameDecompressor() = default;

  /// Throws Malformed for damaged data.
  virtual Progress step(std::string_view in, std::span<char> out) = 0;
};

/// Replaces the contents of `out`. Throws Malformed for damaged data, and BadValue past `most` bytes.
std::string_view decompress(Compression compression, std::string_view input, Buffer& out,
                            std::size_t most = kMaxDecompressedBytes);

}  // namespace dipper::formats
