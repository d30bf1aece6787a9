#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lake/text/stream.h"
#include "storage/storage.h"

namespace dipper::lake {

inline constexpr std::size_t kMaxLineBytes = std::size_t{64} << 20;

/// The lines of a text file, which end at LF, CRLF or CR. The file is decompressed, and converted to UTF-8, in which
/// offsets are counted. Calls throw Error, with the path. Not thread-safe.
class Lines {
 public:
  struct Line {
    /// Excludes the line ending and the file's byte order mark. kReadPadding readable bytes follow the text.
    std::string_view text;
    /// The offset of the line's first byte.
    std::uint64_t offset = 0;
  };

  struct Options {
    /// The first byte to read, which need not begin a line. Must be 0 for a file that is compressed or converted.
    std::uint64_t offset = 0;
    /// Empty for UTF-8. A byte sequence that the encoding lacks becomes formats::kUnconvertible.
    std::string encoding;
    /// Whether only a few lines will be read.
    bool is_glance = false;
    /// Whether the file's first bytes tell its compression, and tell UTF-16 or UTF-32, whatever its name and
    /// `encoding`.
    bool is_sniffed = false;
  };

  Lines(std::unique_ptr<storage::Reader> file, std::string path, const Options& options);

  /// The next line, or empty at the end. The text is valid until the next call. Line breaks among the first `least`
  /// bytes, which must be in the window, do not end the line.
  std::optional<Line> next(std::size_t least = 0);
  /// As `next`, but also empty if the line's end has not been read yet.
  std::optional<Line> next_in_window(std::size_t least = 0);

  /// Whether the file is decompressed or converted, so that it can only be read from its start.
  [[nodiscard]] bool is_transformed() const { return is_transformed_; }
  /// The text from the next line on.
  Window& window() { return window_; }
  /// Throws the error for a line or a row that is longer than kMaxLineBytes.
  [[noreturn]] void refuse_long(std::string_view noun) const;

 private:
  Window open(std::unique_ptr<storage::Reader> file, const Options& options);

  std::string path_;
  bool is_transformed_ = false;
  Window window_;
  /// The text has no LF from the start of the last line up to this offset.
  std::uint64_t searched_ = 0;
};

}  // namespace dipper::lake
