#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace dipper::kafka {

/// Offsets [begin, end). Compaction and transaction markers leave gaps, so `size` only caps the record count.
struct OffsetRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] std::int64_t size() const { return empty() ? 0 : end - begin; }
  bool operator==(const OffsetRange&) const = default;
};

/// The unit of work of a scan: some offsets of one partition.
struct Split {
  std::int32_t partition = 0;
  OffsetRange offsets;

  bool operator==(const Split&) const = default;
};

struct Header {
  std::string_view key;
  std::optional<std::string_view> value;
};

/// A record whose bytes belong to its reader. kReadPadding readable bytes follow the value.
struct Record {
  std::int64_t offset = 0;
  /// Epoch milliseconds, or -1 if the record has none.
  std::int64_t timestamp = 0;
  bool stamped_by_broker = false;
  /// Counts the elections before the one of the leader that appended it. -1 if the broker does not say.
  std::int32_t leader_epoch = -1;
  std::optional<std::string_view> key;
  /// Empty for a tombstone.
  std::optional<std::string_view> value;
  /// In the log's own encoding, so that they cost nothing until `headers` is called.
  std::string_view encoded_headers;

  [[nodiscard]] std::size_t size() const {
    return (key ? key->size() : 0) + (value ? value->size() : 0) + encoded_headers.size();
  }
  /// Throws CorruptReply.
  [[nodiscard]] std::vector<Header> headers() const;
};

/// How little a caller needs of the records. A reader may give more.
struct Needs {
  enum class Detail : std::uint8_t {
    /// Only their number is right, though their offsets ascend.
    Count,
    Offsets,
    Whole,
  };
  Detail detail = Detail::Whole;
  /// If set, records may be left out whose bytes, all taken together, fail it. kReadPadding readable bytes follow
  /// those.
  std::function<bool(std::string_view bytes)> may_match;
};

}  // namespace dipper::kafka
