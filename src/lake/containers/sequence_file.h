#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/buffer.h"
#include "formats/bytes.h"
#include "lake/containers/synced_file.h"
#include "lake/lines.h"

namespace dipper::lake {

struct HadoopCodec;

/// The values in one range of Hadoop's SequenceFile, which must be Text or BytesWritable. As in Hive, keys are
/// ignored. Calls throw Error, with the path. Not thread-safe.
class SequenceFile {
 public:
  /// Reads the header.
  SequenceFile(SyncedFile::Open open, std::string path, SyncRange range = {});

  /// The next value, or empty at the end. The text is valid until the next call. The offset is that of the value's
  /// record, or of its compressed block.
  std::optional<Lines::Line> next();

 private:
  void read_header();
  void check_classes(std::string_view key, std::string_view value);
  std::int32_t take_int();
  std::int64_t take_vint();
  std::string take_name();
  /// Takes a marker if one comes next. False at the end of the range.
  bool pass_sync();

  std::optional<std::string_view> next_record();
  std::optional<std::string_view> next_in_block();
  std::string_view expand(std::string_view bytes, Buffer& out) const;
  /// The bytes of a serialised Text or BytesWritable.
  [[nodiscard]] std::string_view content_of(std::string_view value) const;

  SyncedFile file_;
  bool has_text_values_ = true;
  /// Null if the file is not compressed.
  const HadoopCodec* codec_ = nullptr;
  bool has_blocks_ = false;
  bool has_more_ = false;
  std::uint64_t offset_ = 0;

  Buffer lengths_buffer_;
  Buffer values_buffer_;
  /// What is left of the current block.
  std::int64_t records_left_ = 0;
  formats::ByteReader lengths_{{}};
  formats::ByteReader values_{{}};
};

}  // namespace dipper::lake
