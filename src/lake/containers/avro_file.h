#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/buffer.h"
#include "formats/avro/container_file.h"
#include "lake/containers/synced_file.h"

namespace dipper::lake {

/// The blocks in one range of an Avro object container file. Calls throw Error, with the path. Not thread-safe.
class AvroFile {
 public:
  struct Block {
    std::int64_t count = 0;
    /// Decompressed. kReadPadding readable bytes follow them.
    std::string_view datums;
    std::uint64_t offset = 0;
  };

  /// Reads the header.
  AvroFile(SyncedFile::Open open, std::string path, SyncRange range = {});
  AvroFile(const AvroFile&) = delete;
  AvroFile& operator=(const AvroFile&) = delete;

  [[nodiscard]] const formats::avro::ContainerHeader& header() const { return header_; }
  /// Whether anything follows the header. Valid only before `next`.
  [[nodiscard]] bool has_blocks() const { return !file_.at_end(); }
  /// The next block, or empty at the end. The datums are valid until the next call.
  std::optional<Block> next();
  [[nodiscard]] Error unreadable(std::string_view reason) const { return file_.unreadable(reason); }

 private:
  void read_header();
  std::int64_t take_number();

  SyncedFile file_;
  std::string header_bytes_;
  formats::avro::ContainerHeader header_;
  bool has_more_ = false;
  Buffer scratch_;
};

}  // namespace dipper::lake
