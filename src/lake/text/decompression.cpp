#include "lake/text/decompression.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/strings/text.h"
#include "lake/text/decompressor.h"

namespace dipper::lake {
namespace {

std::unique_ptr<Stream> read_lz4(CompressedFile file) {
  const bool has_frames = file.input.peek(kLz4FrameStart.size()).starts_with(kLz4FrameStart);
  return has_frames ? read_lz4_frames(std::move(file)) : read_hadoop_lz4(std::move(file));
}

std::unique_ptr<Stream> read_snappy(CompressedFile file) {
  const bool has_frames = file.input.peek(kSnappyFrameStart.size()).starts_with(kSnappyFrameStart);
  return has_frames ? read_snappy_frames(std::move(file)) : read_hadoop_snappy(std::move(file));
}

struct Compression {
  std::string_view suffix;
  std::string_view name;
  std::unique_ptr<Stream> (*read)(CompressedFile);
};

constexpr auto kCompressions = std::to_array<Compression>({
    {".gz", "gzip", read_gzip},
    {".gzip", "gzip", read_gzip},
    {".deflate", "zlib", read_gzip},
    {".bz2", "bzip2", read_bzip2},
    {".zst", "zstd", read_zstd},
    {".zstd", "zstd", read_zstd},
    {".lz4", "lz4", read_lz4},
    {".snappy", "snappy", read_snappy},
    {".sz", "snappy", read_snappy},
});

const Compression* compression_of(std::string_view path) {
  const std::string suffix = lower(path.substr(std::min(path.rfind('.'), path.size())));
  const auto* found = std::ranges::find(kCompressions, suffix, &Compression::suffix);
  return found == kCompressions.end() ? nullptr : found;
}

}  // namespace

bool is_compressed(std::string_view path) { return compression_of(path) != nullptr; }

std::unique_ptr<Stream> decompress(Window file, const std::string& path, std::string_view name) {
  const Compression& compression = *compression_of(name);
  return compression.read({std::move(file), path, compression.name});
}

}  // namespace dipper::lake
