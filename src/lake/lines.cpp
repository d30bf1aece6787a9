#include "lake/lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/strings/text.h"
#include "formats/text/charset.h"
#include "lake/text/decompression.h"
#include "lake/text/signatures.h"

namespace dipper::lake {
namespace {

class ConvertedStream final : public Stream {
 public:
  ConvertedStream(Window input, const std::string& encoding) : input_(std::move(input)), converter_(encoding) {}

  std::size_t read(std::span<char> out) override {
    while (true) {
      std::string_view rest = input_.peek(1);
      const std::size_t size = rest.size();
      const std::size_t written = converter_.convert(rest, out, /*is_last=*/size == 0);
      input_.skip(size - rest.size());
      if (written > 0 || size == 0) return written;
    }
  }

 private:
  Window input_;
  formats::Utf8Converter converter_;
};

/// The part of a name that tells a file's compression. Hadoop's codecs have no signature, so there the name decides.
std::string_view sniffed_name(std::string_view start, std::string_view path) {
  const std::string_view shown = compression_shown(start);
  return shown.empty() && (begins_as_binary(start) || start.starts_with("\x78\x9C")) ? path : shown;
}

}  // namespace

Window Lines::open(std::unique_ptr<storage::Reader> file, const Options& options) {
  const std::string& path = path_;
  const std::size_t block = options.is_glance ? kLocalBlockBytes : block_bytes(*file);
  Window text(stream_of(std::move(file), options.offset), block, options.offset);
  if (options.offset > 0) return text;
  refuse_binary(text.peek(kSignatureBytes), path);
  if (const std::string_view name = options.is_sniffed ? sniffed_name(text.bytes(), path) : std::string_view(path);
      is_compressed(name)) {
    text = Window(decompress(std::move(text), path, name), kLocalBlockBytes);
    is_transformed_ = true;
    refuse_binary(text.peek(kSignatureBytes), path);
  }
  std::string encoding(options.is_sniffed ? wide_encoding_shown(text.bytes()) : "");
  if (encoding.empty() && !(options.is_sniffed && text.bytes().starts_with(kByteOrderMark))) {
    encoding = options.encoding;
  }
  if (encoding.empty()) refuse_wide_text(text.bytes(), path);
  refuse_compressed(text.bytes(), path, /*is_utf8=*/encoding.empty());
  if (!encoding.empty()) {
    text = Window(std::make_unique<ConvertedStream>(std::move(text), encoding), kLocalBlockBytes);
    is_transformed_ = true;
  }
  if (text.peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) text.skip(kByteOrderMark.size());
  return text;
}

Lines::Lines(std::unique_ptr<storage::Reader> file, std::string path, const Options& options)
    : path_(std::move(path)), window_(open(std::move(file), options)) {}

std::optional<Lines::Line> Lines::next(std::size_t least) {
  while (true) {
    if (const std::optional<Line> line = next_in_window(least); line || window_.has_rest()) return line;
    window_.peek(window_.bytes().size() + 1);
  }
}

std::optional<Lines::Line> Lines::next_in_window(std::size_t least) {
  const std::string_view bytes = window_.bytes();
  const std::uint64_t offset = window_.offset();
  const std::size_t feed = std::min(bytes.find('\n', std::max(searched_, offset + least) - offset), bytes.size());
  searched_ = offset + feed;
  const std::size_t end = std::min(bytes.substr(0, feed).find('\r', least), feed);
  if (end > kMaxLineBytes) refuse_long("line");
  // An LF may still follow a CR that is the last byte.
  if (window_.has_rest() ? bytes.empty() : end + 1 >= bytes.size()) return std::nullopt;
  window_.skip(std::min(end + (end + 1 == feed ? 2 : 1), bytes.size()));
  return Line{bytes.substr(0, end), offset};
}

void Lines::refuse_long(std::string_view noun) const {
  throw unreadable_text(path_, fmt::format("has a {} of over {} MiB", noun, kMaxLineBytes >> 20));
}

}  // namespace dipper::lake
