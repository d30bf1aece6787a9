#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "common/cancellation.h"
#include "kafka/cluster.h"
#include "kafka/record.h"
#include "kafka/topic.h"

namespace dipper::kafka {

struct Work {
  std::uint64_t bytes_fetched = 0;
  /// Left out because they failed `Needs::may_match`.
  std::uint64_t records_passed_over = 0;
  /// Of the offsets asked for, those that compaction has left. The librdkafka reader sees no markers or aborted
  /// records.
  std::int64_t offsets_held = 0;
};

/// Reads splits of one topic, one after another. It yields each record once, in offset order, or throws.
/// It joins no group and commits nothing. One thread uses it at a time.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Begins a split, giving up any unfinished one.
  virtual void start(const Split& split) = 0;
  /// Fills some of `records` without waiting for more to arrive. They live until the next call.
  /// Returns 0 when the split is finished, and also when it has none to give yet.
  virtual std::size_t read(std::span<Record> records) = 0;
  /// After a `read` that returned 0: whether that was the split's end.
  [[nodiscard]] virtual bool finished() const = 0;
  /// Returns once `read` may have more, or after the timeout.
  virtual void wait(std::chrono::milliseconds timeout) = 0;

  /// Since the last call.
  virtual Work take_work() = 0;
  /// As in `dipper.kafka.reader`.
  [[nodiscard]] virtual std::string_view name() const = 0;
};

/// What a reader reads. The cancellation must outlive it.
struct ReaderSource {
  std::shared_ptr<Cluster> cluster;
  TopicInfo info;
  const Cancellation* cancellation = nullptr;
  Needs needs;
};

/// The reader that the cluster's configuration asks for.
std::unique_ptr<Reader> make_reader(const ReaderSource& source);
/// Sends Fetch itself, keeps the next request in flight, and walks batches in the socket's buffer.
std::unique_ptr<Reader> make_direct_reader(const ReaderSource& source);
/// Slower, but reads everything that librdkafka does.
std::unique_ptr<Reader> make_librdkafka_reader(const ReaderSource& source);

/// As `Reader::read`, but waits, and so returns 0 only at the split's end. Throws Cancelled.
std::size_t read_waiting(Reader& reader, std::span<Record> records, const Cancellation& cancellation);

/// Reads a split from near its end, and gives `take` some records, of which the last is the split's last.
void read_to_last(Reader& reader, Split split, const Cancellation& cancellation,
                  const std::function<void(const Record&)>& take);

/// The error for a fetch at `offset` that the broker answers with "out of range".
Error offsets_deleted(const Topic& topic, std::int32_t partition, std::int64_t offset);

}  // namespace dipper::kafka
