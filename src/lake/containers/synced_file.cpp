#include "lake/containers/synced_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/strings/utf8.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

std::size_t find_marker(std::string_view bytes, std::string_view marker) {
  const void* found = memmem(bytes.data(), bytes.size(), marker.data(), marker.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - bytes.data();
}

}  // namespace

std::vector<SyncRange> sync_ranges(const File& file) {
  // Each range reads the header again, and a little past its end, which costs requests in a store.
  const std::uint64_t step = std::uint64_t{storage::store_of(file.path).empty() ? 4U : 32U} << 20;
  std::vector<SyncRange> ranges(1);
  for (std::uint64_t cut = step; cut < file.stamp.size; cut += step) {
    ranges.back().end = cut;
    ranges.push_back({cut});
  }
  return ranges;
}

SyncedFile::SyncedFile(Open open, std::string path, std::string_view format, SyncRange range)
    : open_(std::move(open)), path_(std::move(path)), format_(format), range_(range) {
  open_at(0, /*is_glance=*/range.begin > 0 || range.end == 0);
}

void SyncedFile::open_at(std::uint64_t offset, bool is_glance) {
  constexpr std::size_t kGlanceBytes = std::size_t{16} << 10;
  std::unique_ptr<storage::Reader> file = open_();
  size_ = file->stamp().size;
  const std::size_t block = is_glance ? kGlanceBytes : block_bytes(*file);
  window_.emplace(stream_of(std::move(file), offset), std::min<std::uint64_t>(block, size_ + 1), offset);
}

bool SyncedFile::start() {
  const std::uint64_t first = offset();
  marker_ = take(kMarkerBytes);
  if (first >= range_.begin) return first < range_.end;
  open_at(std::max(range_.begin, offset()), /*is_glance=*/false);
  return seek_marker();
}

bool SyncedFile::seek_marker() {
  while (offset() < range_.end) {
    const std::string_view bytes = peek(2 * kMarkerBytes);
    if (const std::size_t place = find_marker(bytes, marker_); place != std::string_view::npos) {
      window_->skip(place);
      return pass_marker();
    }
    if (window_->has_rest()) break;
    window_->skip(bytes.size() - (kMarkerBytes - 1));
  }
  return false;
}

bool SyncedFile::pass_marker() {
  const std::uint64_t place = offset();
  const std::string_view bytes = peek(2 * kMarkerBytes);
  if (bytes.size() < kMarkerBytes) throw cut_short();
  if (!bytes.starts_with(marker_)) throw unreadable(fmt::format("it lacks its sync marker at byte {}", place));
  if (place < range_.end) refuse_false_marker(bytes.substr(0, (2 * kMarkerBytes) - 1), kMarkerBytes);
  window_->skip(kMarkerBytes);
  return place < range_.end;
}

std::string_view SyncedFile::take(std::uint64_t count) {
  if (count > size_ - offset()) throw cut_short();
  if (count > kMaxBlockBytes) {
    throw unreadable(fmt::format("it has a block of over {} MiB at byte {}", kMaxBlockBytes >> 20, offset()),
                     "write it again with smaller blocks");
  }
  // A marker may follow, and its bytes must not push these out of the window.
  const std::string_view bytes = peek(count + (2 * kMarkerBytes));
  if (!marker_.empty()) refuse_false_marker(bytes.substr(0, count + kMarkerBytes - 1), count);
  window_->skip(count);
  return bytes.substr(0, count);
}

void SyncedFile::refuse_false_marker(std::string_view bytes, std::uint64_t count) const {
  if (offset() + count <= range_.end) return;
  if (find_marker(bytes.substr(range_.end - std::min(range_.end, offset())), marker_) == std::string_view::npos) return;
  throw unreadable(fmt::format("the block at byte {} holds the file's sync marker", offset()),
                   "copy the file again, or write it again with a random marker");
}

Error SyncedFile::unreadable(std::string_view reason, std::string_view advice) const {
  return {ErrorCode::BadRecord, fmt::format("cannot read {} as {}: {}", utf8::repair(path_), format_, reason),
          Hint{std::string(advice)}};
}

Error SyncedFile::cut_short() const {
  return unreadable(fmt::format("it is cut short, or a length before byte {} is wrong", offset()));
}

}  // namespace dipper::lake
