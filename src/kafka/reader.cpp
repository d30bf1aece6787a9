#include "kafka/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "kafka/login.h"

namespace dipper::kafka {
namespace {

/// Reads directly until that proves impossible, then goes on from the same offset with librdkafka.
class AutoReader final : public Reader {
 public:
  explicit AutoReader(ReaderSource source) : source_(std::move(source)), reader_(make_direct_reader(source_)) {}

  void start(const Split& split) override {
    unread_ = split;
    reader_->start(split);
  }

  std::size_t read(std::span<Record> records) override {
    try {
      const std::size_t count = reader_->read(records);
      if (count > 0) unread_.offsets.begin = records[count - 1].offset + 1;
      return count;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Unsupported) throw;
      reader_ = make_librdkafka_reader(source_);
      reader_->start(unread_);
      return 0;
    }
  }

  [[nodiscard]] bool finished() const override { return reader_->finished(); }
  void wait(std::chrono::milliseconds timeout) override { reader_->wait(timeout); }
  Work take_work() override { return reader_->take_work(); }
  [[nodiscard]] std::string_view name() const override { return reader_->name(); }

 private:
  ReaderSource source_;
  std::unique_ptr<Reader> reader_;
  Split unread_;
};

}  // namespace

std::unique_ptr<Reader> make_reader(const ReaderSource& source) {
  switch (source.cluster->config().reader) {
    case ReaderKind::Direct:
      return make_direct_reader(source);
    case ReaderKind::Librdkafka:
      return make_librdkafka_reader(source);
    case ReaderKind::Auto:
      break;
  }
  return source.cluster->login()->uses_oauth() ? make_librdkafka_reader(source) : std::make_unique<AutoReader>(source);
}

std::size_t read_waiting(Reader& reader, std::span<Record> records, const Cancellation& cancellation) {
  for (;; reader.wait(std::chrono::milliseconds(50))) {
    cancellation.check();
    if (const std::size_t count = reader.read(records); count > 0 || reader.finished()) return count;
  }
}

void read_to_last(Reader& reader, Split split, const Cancellation& cancellation,
                  const std::function<void(const Record&)>& take) {
  std::array<Record, 64> records;
  bool is_found = false;
  // Markers, aborted records and compaction's gaps may follow it.
  for (std::int64_t reach = 2; !is_found && !split.offsets.empty(); reach *= 8) {
    const std::int64_t from = std::max(split.offsets.begin, split.offsets.end - reach);
    reader.start({split.partition, {from, std::exchange(split.offsets.end, from)}});
    while (const std::size_t count = read_waiting(reader, records, cancellation)) {
      take(records[count - 1]);
      is_found = true;
    }
  }
}

Error offsets_deleted(const Topic& topic, std::int32_t partition, std::int64_t offset) {
  return {ErrorCode::OffsetsDeleted,
          fmt::format("records of topic '{}', partition {}, from offset {} were deleted while the query ran",
                      topic.name, partition, offset),
          Hint{"run it again, with a lower bound on `__offset` or `__timestamp` that keeps ahead of retention"}};
}

}  // namespace dipper::kafka
