#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/buffer.h"
#include "storage/storage.h"

namespace dipper::lake {

/// The lines of a text file, which end at LF, CRLF or CR. A file named `*.gz` or `*.deflate` is decompressed.
/// Calls throw Error, with the path. Not thread-safe.
class Lines {
 public:
  struct Line {
    /// Excludes the line ending and the file's byte order mark. kReadPadding readable bytes follow the text.
    std::string_view text;
    /// The offset of the line's first byte.
    std::uint64_t offset = 0;
  };

  /// Begins with the first line that starts at or after `offset`, which must be 0 for a compressed file.
  Lines(std::unique_ptr<storage::Reader> file, std::string path, std::uint64_t offset);
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;
  ~Lines();

  static bool is_compressed(std::string_view path);

  /// The next line, or empty at the end. The text is valid until the next call.
  std::optional<Line> next();

 private:
  class Inflater;

  /// Reads more bytes into the buffer. Returns false at the end of the file.
  bool read_more();
  void check_start();

  std::unique_ptr<storage::Reader> file_;
  std::string path_;
  std::unique_ptr<Inflater> inflater_;
  Buffer buffer_;
  /// `base_` is the offset of the buffer's first byte, and `taken_` counts the buffer's bytes already returned.
  std::uint64_t base_;
  std::size_t taken_ = 0;
  /// The buffer has no LF from `taken_` up to here.
  std::size_t searched_ = 0;
};

}  // namespace dipper::lake
