#include "formats/schema/decompress.h"

#include <bzlib.h>
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <array>

#include "common/handle.h"
#include "common/strings/text.h"

namespace dipper::formats {
namespace {

[[noreturn]] void throw_damaged(Compression compression) {
  constexpr std::array kNames{"gzip", "deflate", "deflate", "bzip2", "zstd", "lz4", "snappy"};
  throw Malformed(
      fmt::format("the value's {} data is damaged or cut off", kNames.at(static_cast<std::size_t>(compression))));
}

class ZlibDecompressor final : public FrameDecompressor {
 public:
  explicit ZlibDecompressor(Compression compression) : compression_(compression) {
    constexpr int kGzipOrZlib = 32;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOrZlib) != Z_OK) throw std::bad_alloc();
  }
  ~ZlibDecompressor() override { inflateEnd(&stream_); }

  Progress step(std::string_view in, std::span<char> out) override {
    stream_.next_in = const_cast<Bytef*>(unsigned_data(in));
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) throw_damaged(compression_);
    const Progress progress{in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == Z_STREAM_END};
    if (progress.ends_frame) inflateReset(&stream_);
    return progress;
  }

 private:
  Compression compression_;
  z_stream stream_{};
};

/// One stream without a header. ISA-L inflates about twice as fast as zlib, but may read past the stream's end.
class DeflateDecompressor final : public FrameDecompressor {
 public:
  DeflateDecompressor() { isal_inflate_init(stream_.get()); }

  Progress step(std::string_view in, std::span<char> out) override {
    inflate_state& stream = *stream_;
    stream.next_in = const_cast<std::uint8_t*>(unsigned_data(in));
    stream.avail_in = in.size();
    stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    stream.avail_out = out.size();
    if (isal_inflate(&stream) != ISAL_DECOMP_OK) throw_damaged(Compression::Deflate);
    return {in.size() - stream.avail_in, out.size() - stream.avail_out, stream.block_state == ISAL_BLOCK_FINISH};
  }

 private:
  std::unique_ptr<inflate_state> stream_ = std::make_unique_for_overwrite<inflate_state>();
};

class Bzip2Decompressor final : public FrameDecompressor {
 public:
  Bzip2Decompressor() { restart(); }
  ~Bzip2Decompressor() override { BZ2_bzDecompressEnd(&stream_); }

  Progress step(std::string_view in, std::span<char> out) override {
    stream_.next_in = const_cast<char*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = out.data();
    stream_.avail_out = out.size();
    const int status = BZ2_bzDecompress(&stream_);
    if (status != BZ_OK && status != BZ_STREAM_END) throw_damaged(Compression::Bzip2);
    const Progress progress{in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == BZ_STREAM_END};
    if (progress.ends_frame) restart();
    return progress;
  }

 private:
  void restart() {
    BZ2_bzDecompressEnd(&stream_);
    if (BZ2_bzDecompressInit(&stream_, /*verbosity=*/0, /*small=*/0) != BZ_OK) throw std::bad_alloc();
  }

  bz_stream stream_{};
};

class ZstdDecompressor final : public FrameDecompressor {
 public:
  ZstdDecompressor() {
    if (!context_) throw std::bad_alloc();
  }

  Progress step(std::string_view in, std::span<char> out) override {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &target, &source);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      throw WindowTooLarge("the value's zstd data needs a window of over 128 MiB");
    }
    if (ZSTD_isError(status) != 0) throw_damaged(Compression::Zstd);
    return {source.pos, target.pos, status == 0};
  }

 private:
  Handle<ZSTD_DCtx, ZSTD_freeDCtx> context_{ZSTD_createDCtx()};
};

class Lz4FrameDecompressor final : public FrameDecompressor {
 public:
  Lz4FrameDecompressor() {
    LZ4F_dctx* context = nullptr;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) != 0) throw std::bad_alloc();
    context_.reset(context);
  }

  Progress step(std::string_view in, std::span<char> out) override {
    std::size_t taken = in.size();
    std::size_t written = out.size();
    const std::size_t status =
        LZ4F_decompress(context_.get(), out.data(), &written, unsigned_data(in), &taken, nullptr);
    if (LZ4F_isError(status) != 0) throw_damaged(Compression::Lz4Frame);
    return {taken, written, status == 0};
  }

 private:
  Handle<LZ4F_dctx, LZ4F_freeDecompressionContext> context_;
};

void check_decompressed(std::size_t size, std::size_t most) {
  if (size > most) throw BadValue(fmt::format("the value decompresses to more than {} MiB", most >> 20));
}

void expand_frames(Compression compression, std::string_view input, Buffer& out, std::size_t most) {
  constexpr std::size_t kLeastRoom = 4096;
  // Python's Avro writers leave a part of zlib's checksum after a block.
  const bool has_one_frame = compression == Compression::Deflate || compression == Compression::Zlib;
  const std::unique_ptr<FrameDecompressor> frames = FrameDecompressor::of(compression);
  while (true) {
    const std::size_t size = out.size();
    out.resize(std::min(std::max(out.capacity(), size + kLeastRoom), most + 1));
    const auto [taken, written, ends_frame] = frames->step(input, {out.data() + size, out.size() - size});
    out.resize(size + written);
    check_decompressed(out.size(), most);
    input.remove_prefix(taken);
    if (ends_frame && (has_one_frame || input.empty())) return;
    if (taken == 0 && written == 0) throw_damaged(compression);
  }
}

void unsnappy(std::string_view input, Buffer& out, std::size_t most) {
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(input.data(), input.size(), &size)) throw_damaged(Compression::Snappy);
  check_decompressed(size, most);
  out.resize(size);
  if (!snappy::RawUncompress(input.data(), input.size(), out.data())) throw_damaged(Compression::Snappy);
}

}  // namespace

std::unique_ptr<FrameDecompressor> FrameDecompressor::of(Compression compression) {
  switch (compression) {
    case Compression::Deflate:
      return std::make_unique<DeflateDecompressor>();
    case Compression::Bzip2:
      return std::make_unique<Bzip2Decompressor>();
    case Compression::Zstd:
      return std::make_unique<ZstdDecompressor>();
    case Compression::Lz4Frame:
      return std::make_unique<Lz4FrameDecompressor>();
    default:
      return std::make_unique<ZlibDecompressor>(compression);
  }
}

std::string_view decompress(Compression compression, std::string_view input, Buffer& out, std::size_t most) {
  out.clear();
  compression == Compression::Snappy ? unsnappy(input, out, most) : expand_frames(compression, input, out, most);
  return out.view();
}

}  // namespace dipper::formats
