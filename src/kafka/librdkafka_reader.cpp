#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/buffer.h"
#include "kafka/login.h"
#include "kafka/reader.h"
#include "kafka/wire.h"

namespace dipper::kafka {
namespace {

using Message = Handle<rd_kafka_message_t, rd_kafka_message_destroy>;

/// librdkafka decompresses a whole reply at once, and zstd can expand it many thousand times. So a reader first asks
/// for one batch at a time, and then for as much as should expand to `kExpandedBytes`.
constexpr std::int64_t kOneBatch = 1;
constexpr std::size_t kExpandedBytes = std::size_t{4} << 20;
constexpr std::uint64_t kSampledBytes = 16 << 10;

Properties consumer_settings(const ClientConfig& config, std::int64_t fetch_bytes) {
  const std::size_t max_reply = std::max<std::size_t>(config.max_batch_bytes, 64 << 20) + (8 << 20);
  return {
      {"auto.offset.reset", "error"},
      {"check.crcs", config.check_crcs ? "true" : "false"},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      {"auto.commit.enable", "false"},
      {"enable.partition.eof", "true"},
      {"fetch.error.backoff.ms", "50"},
      {"fetch.queue.backoff.ms", "1"},
      {"fetch.wait.max.ms", "5"},
      {"isolation.level", config.isolation == Isolation::ReadCommitted ? "read_committed" : "read_uncommitted"},
      {"max.partition.fetch.bytes", std::to_string(std::min<std::int64_t>(fetch_bytes, config.fetch_bytes))},
      {"queued.max.messages.kbytes", std::to_string(2 * kExpandedBytes >> 10)},
      {"queued.min.messages", "20000"},
      {"receive.message.max.bytes", std::to_string(max_reply)},
  };
}

std::optional<std::string_view> bytes_of(const void* data, std::size_t size) {
  return data == nullptr ? std::nullopt : std::optional(std::string_view(static_cast<const char*>(data), size));
}

std::string encode_headers(const rd_kafka_message_t* message) {
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  WireWriter out;
  out.varint(static_cast<std::int64_t>(rd_kafka_header_cnt(headers)));
  const char* key = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  for (std::size_t i = 0; rd_kafka_header_get_all(headers, i, &key, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i) {
    out.varint_bytes(key);
    out.varint_bytes(bytes_of(value, size));
  }
  return out.written();
}

class LibrdkafkaReader final : public Reader {
 public:
  explicit LibrdkafkaReader(ReaderSource source) : source_(std::move(source)), config_(source_.cluster->config()) {
    connect(kOneBatch);
  }

  ~LibrdkafkaReader() override { stop(); }

  void start(const Split& split) override {
    stop();
    unread_ = split;
    stalled_since_.reset();
    if (finished()) return;
    if (rd_kafka_consume_start(topic_.get(), split.partition, split.offsets.begin) != 0) {
      throw refusal(rd_kafka_err2str(rd_kafka_last_error()));
    }
    consuming_ = true;
  }

  std::size_t read(std::span<Record> records) override {
    messages_.clear();
    if (!finished()) resize_fetches();
    const std::uint64_t enough = expanded_bytes_ + kExpandedBytes;
    while (!finished() && messages_.size() < records.size() && expanded_bytes_ < enough) {
      Message message = arrived_ ? std::move(arrived_) : consume(0);
      if (!message) break;
      expanded_bytes_ += message->key_len + message->len;
      if (is_wanted_record(*message)) messages_.push_back(std::move(message));
    }
    if (!messages_.empty()) {
      stalled_since_.reset();
      records_read_ += std::ssize(messages_);
      fill(records);
    } else if (finished()) {
      stop();
    } else {
      check_stall();
    }
    return messages_.size();
  }

  [[nodiscard]] bool finished() const override { return unread_.offsets.empty(); }

  void wait(std::chrono::milliseconds timeout) override {
    if (consuming_ && !arrived_) arrived_ = consume(static_cast<int>(timeout.count()));
  }

  Work take_work() override { return {std::exchange(bytes_fetched_, 0), 0, std::exchange(records_read_, 0)}; }
  [[nodiscard]] std::string_view name() const override { return "librdkafka"; }

 private:
  void connect(std::int64_t fetch_bytes) {
    topic_.reset();
    client_ = std::make_unique<Client>(RD_KAFKA_CONSUMER, config_, source_.cluster->login(),
                                       consumer_settings(config_, fetch_bytes));
    topic_.reset(rd_kafka_topic_new(client_->get(), source_.info.topic.name.c_str(), nullptr));
    if (!topic_) throw refusal(rd_kafka_err2str(rd_kafka_last_error()));
    fetch_bytes_ = fetch_bytes;
    expanded_bytes_ = 0;
  }

  /// Connects again with another fetch size, if the records so far call for a very different one.
  void resize_fetches() {
    constexpr std::int64_t kTolerance = 8;
    // After a read that found nothing, the records that were taken are nearly all that the replies held.
    const bool is_drained = stalled_since_.has_value();
    const std::uint64_t fetched = client_->fetched_bytes();
    if (expanded_bytes_ < kSampledBytes || fetched == 0) return;
    const auto fitting =
        static_cast<std::int64_t>(kExpandedBytes * std::min(fetched, expanded_bytes_) / expanded_bytes_);
    const bool is_too_large = fetch_bytes_ > kTolerance * std::max(fitting, kOneBatch);
    const bool is_too_small = fetch_bytes_ == kOneBatch && is_drained && std::cmp_greater(fitting, kSampledBytes);
    if (!is_too_large && !is_too_small) return;
    stop();
    connect(std::max(fitting, kOneBatch));
    start(Split(unread_));
  }

  Message consume(int timeout_ms) { return Message(rd_kafka_consume(topic_.get(), unread_.partition, timeout_ms)); }

  void stop() {
    messages_.clear();
    arrived_.reset();
    if (std::exchange(consuming_, false)) rd_kafka_consume_stop(topic_.get(), unread_.partition);
  }

  /// Moves the position past a message or event.
  bool is_wanted_record(const rd_kafka_message_t& message) {
    OffsetRange& unread = unread_.offsets;
    switch (message.err) {
      case RD_KAFKA_RESP_ERR_NO_ERROR: {
        const bool wanted = message.offset >= unread.begin && message.offset < unread.end;
        unread.begin = std::max(unread.begin, message.offset + 1);
        return wanted;
      }
      case RD_KAFKA_RESP_ERR__PARTITION_EOF:  // All that lies before this offset was markers or aborted.
        unread.begin = std::max(unread.begin, message.offset);
        return false;
      case RD_KAFKA_RESP_ERR_UNKNOWN:  // librdkafka asks again, as a failed read of remote storage needs.
        return false;
      case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
      case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
        throw offsets_deleted(source_.info.topic, unread_.partition, unread.begin);
      case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        throw source_.cluster->login()->denied("Read", source_.info.topic.name);
      default:
        throw refusal(rd_kafka_message_errstr(&message));
    }
  }

  /// Copies the values, because decoders need padding after them.
  void fill(std::span<Record> records) {
    copies_.clear();
    std::vector<std::size_t> header_sizes;
    for (const Message& message : messages_) {
      const std::string headers = encode_headers(message.get());
      header_sizes.push_back(headers.size());
      copies_.append(bytes_of(message->payload, message->len).value_or(""));
      copies_.append(headers);
      bytes_fetched_ += message->key_len + message->len + headers.size();
    }
    WireReader copies(copies_.view());
    for (std::size_t i = 0; i < messages_.size(); ++i) {
      const rd_kafka_message_t& message = *messages_[i];
      rd_kafka_timestamp_type_t type{};
      const std::int64_t timestamp = rd_kafka_message_timestamp(&message, &type);
      const std::string_view value = copies.take(message.len);
      records[i] = {.offset = message.offset,
                    .timestamp = timestamp,
                    .stamped_by_broker = type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME,
                    .leader_epoch = rd_kafka_message_leader_epoch(&message),
                    .key = bytes_of(message.key, message.key_len),
                    .value = message.payload == nullptr ? std::nullopt : std::optional(value),
                    .encoded_headers = copies.take(header_sizes[i])};
    }
  }

  /// librdkafka retries for ever, so the reader keeps the time itself.
  void check_stall() {
    const Clock::time_point now = Clock::now();
    if (!stalled_since_) stalled_since_ = last_check_ = now;
    const auto failure = client_->last_failure();
    if (now - *stalled_since_ > config_.metadata_timeout) {
      throw Error(
          ErrorCode::BrokerUnreachable,
          fmt::format("cannot read topic '{}', partition {}, from {}: {}", source_.info.topic.name, unread_.partition,
                      config_.bootstrap_servers, failure ? failure->description : "no records came"),
          Hint{"check the brokers, or raise hive.kafka.metadata.poll.timeout.ms"});
    }
    if (now - last_check_ < std::chrono::seconds(1)) return;
    const Topic& topic = source_.info.topic;
    if (source_.cluster->describe(topic.name, *source_.cancellation).topic.id != topic.id) {
      throw offsets_deleted(topic, unread_.partition, unread_.offsets.begin);
    }
    last_check_ = Clock::now();
  }

  [[nodiscard]] Error refusal(const char* reason) const {
    return {ErrorCode::BrokerRefused,
            fmt::format("cannot read topic '{}', partition {}, near offset {}: {}", source_.info.topic.name,
                        unread_.partition, unread_.offsets.begin, reason)};
  }

  ReaderSource source_;
  const ClientConfig& config_;
  std::unique_ptr<Client> client_;
  Handle<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  /// The client's fetch size, and the size of the records that it has given.
  std::int64_t fetch_bytes_ = 0;
  std::uint64_t expanded_bytes_ = 0;
  bool consuming_ = false;
  Split unread_;

  Message arrived_;
  std::vector<Message> messages_;
  Buffer copies_;
  std::uint64_t bytes_fetched_ = 0;
  std::int64_t records_read_ = 0;
  std::optional<Clock::time_point> stalled_since_;
  Clock::time_point last_check_;
};

}  // namespace

std::unique_ptr<Reader> make_librdkafka_reader(const ReaderSource& source) {
  return std::make_unique<LibrdkafkaReader>(source);
}

}  // namespace dipper::kafka
