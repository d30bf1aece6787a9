#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lake/table.h"
#include "lake/text/stream.h"

namespace dipper::lake {

/// The most bytes in a block or a record, before and after it is decompressed.
inline constexpr std::size_t kMaxBlockBytes = std::size_t{256} << 20;

/// The part of a file that follows the sync markers which start at `begin` or later, and before `end`.
struct SyncRange {
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
};

/// For a reader that wants no block.
inline constexpr SyncRange kHeaderOnly{0, 0};

/// Divides a file into ranges, in order, so that threads can share the file.
std::vector<SyncRange> sync_ranges(const File& file);

/// The bytes of a file whose header ends in a random sync marker of 16 bytes, which then recurs between blocks.
/// Calls throw Error, with the path. Not thread-safe.
class SyncedFile {
 public:
  using Open = std::function<std::unique_ptr<storage::Reader>()>;
  static constexpr std::size_t kMarkerBytes = 16;

  /// Stands at the file's first byte. `format` completes "cannot read the file as".
  SyncedFile(Open open, std::string path, std::string_view format, SyncRange range);

  /// Takes the header's marker, and moves past the first marker of the range. False if the range has none.
  bool start();
  /// Takes a marker, which must come next. False if it belongs to a later range.
  bool pass_marker();

  [[nodiscard]] std::uint64_t offset() const { return window_->offset(); }
  [[nodiscard]] bool at_end() const { return offset() >= size_; }
  /// At least `count` bytes, unless the file ends before. They stay untaken.
  std::string_view peek(std::size_t count) { return window_->peek(count); }
  /// The bytes are valid until the next `peek` or `take`, and kReadPadding readable bytes follow them.
  std::string_view take(std::uint64_t count);

  [[nodiscard]] Error unreadable(std::string_view reason, std::string_view advice = kRepair) const;
  [[nodiscard]] Error cut_short() const;

 private:
  static constexpr std::string_view kRepair = "copy the file again, or move it out of the table's folder";

  void open_at(std::uint64_t offset, bool is_glance);
  bool seek_marker();
  /// The next range starts at the first bytes past this one that look like the marker. Throws if such bytes start among
  /// the first `count` of `bytes`, which this range is about to take.
  void refuse_false_marker(std::string_view bytes, std::uint64_t count) const;

  Open open_;
  std::string path_;
  std::string_view format_;
  SyncRange range_;
  std::uint64_t size_ = 0;
  std::optional<Window> window_;
  /// Empty until `start`.
  std::string marker_;
};

}  // namespace dipper::lake
