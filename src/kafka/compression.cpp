#include "kafka/compression.h"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <snappy.h>
#include <zstd.h>

#include <span>

#include "common/buffer.h"
#include "common/handle.h"
#include "common/strings/text.h"
#include "kafka/wire.h"

namespace dipper::kafka {
namespace {

using namespace std::string_view_literals;

/// Java's snappy library writes this, two version numbers, and then length-prefixed blocks.
constexpr std::string_view kJavaSnappyMagic = "\x82SNAPPY\0"sv;
/// With this much room, lz4 writes a block straight to the output.
constexpr std::size_t kLeastRoom = std::size_t{256} * 1024;

/// What one call of a streaming codec did.
struct Step {
  std::size_t consumed = 0;
  std::size_t produced = 0;
  bool frame_ended = false;
};

}  // namespace

class Decompressor::State {
 public:
  explicit State(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  std::string_view gzip(std::string_view input) {
    if (!gzip_) gzip_ = std::make_unique_for_overwrite<inflate_state>();
    inflate_state& stream = *gzip_;
    const auto begin_member = [&] {
      isal_inflate_init(&stream);
      stream.crc_flag = ISAL_GZIP;
    };
    begin_member();
    return run(input, [&](std::string_view in, std::span<char> out) {
      if (stream.block_state == ISAL_BLOCK_FINISH) begin_member();
      stream.next_in = const_cast<std::uint8_t*>(unsigned_data(in));
      stream.avail_in = in.size();
      stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
      stream.avail_out = out.size();
      if (isal_inflate(&stream) != ISAL_DECOMP_OK) throw_corrupt("its gzip data is damaged");
      return Step{in.size() - stream.avail_in, out.size() - stream.avail_out, stream.block_state == ISAL_BLOCK_FINISH};
    });
  }

  std::string_view lz4(std::string_view input) {
    if (!lz4_) {
      LZ4F_dctx* context = nullptr;
      if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) != 0) throw std::bad_alloc();
      lz4_.reset(context);
    }
    LZ4F_resetDecompressionContext(lz4_.get());
    return run(input, [&](std::string_view in, std::span<char> out) {
      Step step{in.size(), out.size()};
      const std::size_t status =
          LZ4F_decompress(lz4_.get(), out.data(), &step.produced, in.data(), &step.consumed, nullptr);
      if (LZ4F_isError(status) != 0) throw_corrupt("its lz4 data is damaged");
      step.frame_ended = status == 0;
      return step;
    });
  }

  std::string_view zstd(std::string_view input) {
    if (!zstd_) zstd_.reset(ZSTD_createDCtx());
    if (!zstd_) throw std::bad_alloc();
    ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
    return run(input, [&](std::string_view in, std::span<char> out) {
      ZSTD_inBuffer source{in.data(), in.size(), 0};
      ZSTD_outBuffer target{out.data(), out.size(), 0};
      const std::size_t status = ZSTD_decompressStream(zstd_.get(), &target, &source);
      if (ZSTD_isError(status) != 0) throw_corrupt("its zstd data is damaged");
      return Step{source.pos, target.pos, status == 0};
    });
  }

  std::string_view snappy(std::string_view input) {
    output_.resize(0);
    if (input.starts_with(kJavaSnappyMagic)) {
      WireReader in(input);
      in.take(kJavaSnappyMagic.size() + (2 * sizeof(std::int32_t)));
      while (!in.rest().empty()) append_snappy_block(in.bytes());
    } else {
      append_snappy_block(input);
    }
    return output_.view();
  }

 private:
  void check_size(std::size_t size) const {
    if (size <= max_bytes_) return;
    throw Error(ErrorCode::LimitExceeded, fmt::format("it decompresses to more than {} bytes", max_bytes_),
                Hint{"raise dipper.kafka.max.batch.bytes if such batches are expected"});
  }

  /// Calls `step` until the input ends together with a frame.
  template <typename Function>
  std::string_view run(std::string_view input, Function step) {
    output_.resize(0);
    while (true) {
      const std::size_t size = output_.size();
      output_.resize(std::max(output_.capacity(), size + kLeastRoom));
      const Step done = step(input, std::span(output_.data() + size, output_.size() - size));
      output_.resize(size + done.produced);
      check_size(output_.size());
      input.remove_prefix(done.consumed);
      if (done.frame_ended && input.empty()) return output_.view();
      if (done.consumed == 0 && done.produced == 0) throw_corrupt("its compressed data is cut off");
    }
  }

  void append_snappy_block(std::string_view block) {
    std::size_t length = 0;
    if (!snappy::GetUncompressedLength(block.data(), block.size(), &length)) {
      throw_corrupt("its snappy data is damaged");
    }
    const std::size_t size = output_.size();
    check_size(size + length);
    output_.resize(size + length);
    // As conda-forge builds the library, this way is a fifth quicker than RawUncompress.
    const iovec room{output_.data() + size, length};
    if (!snappy::RawUncompressToIOVec(block.data(), block.size(), &room, 1)) {
      throw_corrupt("its snappy data is damaged");
    }
  }

  std::size_t max_bytes_;
  Buffer output_;
  std::unique_ptr<inflate_state> gzip_;
  Handle<LZ4F_dctx, LZ4F_freeDecompressionContext> lz4_;
  Handle<ZSTD_DCtx, ZSTD_freeDCtx> zstd_;
};

Decompressor::Decompressor(std::size_t max_bytes) : state_(std::make_unique<State>(max_bytes)) {}
Decompressor::~Decompressor() = default;

std::string_view Decompressor::decompress(Codec codec, std::string_view input) {
  switch (codec) {
    case Codec::None:
      return input;
    case Codec::Gzip:
      return state_->gzip(input);
    case Codec::Snappy:
      return state_->snappy(input);
    case Codec::Lz4:
      return state_->lz4(input);
    case Codec::Zstd:
      return state_->zstd(input);
  }
  throw_corrupt("its compression codec is unknown");
}

}  // namespace dipper::kafka
