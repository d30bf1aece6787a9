// The compressions whose libraries take bytes in pieces of any size.
#include "formats/schema/decompress.h"
#include "lake/text/decompressor.h"

namespace dipper::lake {
namespace {

class StreamDecompressor final : public Stream {
 public:
  StreamDecompressor(CompressedFile file, formats::Compression compression)
      : file_(std::move(file)), frames_(formats::FrameDecompressor::of(compression)) {}

  std::size_t read(std::span<char> out) override {
    while (true) {
      const std::string_view in = file_.input.peek(1);
      if (in.empty() && is_between_frames_) return 0;
      const formats::FrameDecompressor::Progress progress = step(in, out);
      file_.input.skip(progress.taken);
      is_between_frames_ = progress.ends_frame;
      if (progress.written > 0) return progress.written;
      if (in.empty() && !is_between_frames_) throw file_.cut_short();
    }
  }

 private:
  formats::FrameDecompressor::Progress step(std::string_view in, std::span<char> out) {
    try {
      return frames_->step(in, out);
    } catch (const formats::WindowTooLarge&) {
      throw unreadable_text(file_.path, "needs a zstd window of over 128 MiB", Hint{"compress it without --long"});
    } catch (const formats::Malformed&) {
      throw file_.invalid();
    }
  }

  CompressedFile file_;
  std::unique_ptr<formats::FrameDecompressor> frames_;
  bool is_between_frames_ = false;
};

}  // namespace

std::unique_ptr<Stream> read_gzip(CompressedFile file) {
  return std::make_unique<StreamDecompressor>(std::move(file), formats::Compression::Gzip);
}

std::unique_ptr<Stream> read_bzip2(CompressedFile file) {
  return std::make_unique<StreamDecompressor>(std::move(file), formats::Compression::Bzip2);
}

std::unique_ptr<Stream> read_zstd(CompressedFile file) {
  return std::make_unique<StreamDecompressor>(std::move(file), formats::Compression::Zstd);
}

std::unique_ptr<Stream> read_lz4_frames(CompressedFile file) {
  return std::make_unique<StreamDecompressor>(std::move(file), formats::Compression::Lz4Frame);
}

}  // namespace dipper::lake
