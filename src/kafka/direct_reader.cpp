#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "kafka/connection.h"
#include "kafka/log_walker.h"
#include "kafka/reader.h"

namespace dipper::kafka {
namespace {

using namespace std::chrono_literals;

/// Fetches start this small and grow, so that a LIMIT moves few bytes.
constexpr std::int64_t kFirstFetchBytes = 64 << 10;
constexpr auto kRetryPause = 100ms;
/// The records asked for exist, so a broker waits only while a new leader catches up, or for remote storage.
constexpr auto kFirstWait = 100ms;
constexpr auto kLongestWait = 8000ms;
/// The most that a broker's throttling may add to the time allowed without progress.
constexpr std::chrono::milliseconds kThrottleLimit = 5min;

/// Errors that another leader, or the same one a little later, may not give.
bool is_transient(rd_kafka_resp_err_t code) {
  constexpr auto kInconsistentTopicId = static_cast<rd_kafka_resp_err_t>(103);
  constexpr std::array kCodes{RD_KAFKA_RESP_ERR_UNKNOWN,  // A failed read of remote storage.
                              RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
                              RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
                              RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE,
                              RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE,
                              RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH,
                              RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH,
                              RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
                              RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID,
                              kInconsistentTopicId,
                              RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR,
                              RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT};
  return std::ranges::count(kCodes, code) > 0;
}

class DirectReader final : public Reader {
 public:
  explicit DirectReader(ReaderSource source)
      : source_(std::move(source)),
        topic_(source_.info.topic),
        config_(source_.cluster->config()),
        walker_(config_.max_batch_bytes, config_.check_crcs, source_.needs) {}

  DirectReader(const DirectReader&) = delete;
  DirectReader& operator=(const DirectReader&) = delete;
  ~DirectReader() override {
    for (auto& [address, connection] : connections_) source_.cluster->idle().keep(address, std::move(connection));
  }

  void start(const Split& split) override {
    if (connection_ != nullptr && connection_->awaits_reply()) disconnect();
    connection_ = nullptr;
    partition_ = split.partition;
    unfetched_ = split.offsets;
    walker_.open({}, unfetched_);
    stall_.reset();
  }

  std::size_t read(std::span<Record> records) override {
    const auto next = [&] { return walker_.next(records); };
    if (const std::size_t count = walk(next)) return count;
    return !finished() && fetch() ? walk(next) : 0;
  }

  [[nodiscard]] bool finished() const override { return unfetched_.empty(); }

  void wait(std::chrono::milliseconds timeout) override {
    if (connection_ != nullptr && connection_->awaits_reply()) {
      connection_->wait(timeout);
    } else {
      std::this_thread::sleep_until(std::min(Clock::now() + timeout, not_before_));
    }
  }

  Work take_work() override {
    return {std::exchange(bytes_fetched_, 0), walker_.take_passed_over(), walker_.take_offsets_held()};
  }
  [[nodiscard]] std::string_view name() const override { return "direct"; }

 private:
  /// A time in which the reader wants records and gets none.
  struct Stall {
    Clock::time_point began = Clock::now();
    Clock::time_point last_byte = began;
    std::chrono::milliseconds throttled{0};
    std::chrono::milliseconds wait = kFirstWait;
    /// Replies in a row that had no records although the log goes on.
    int empty_replies = 0;
    /// Set while the request is for the log's last offset, and not for the split's next.
    std::optional<std::int64_t> last_offset;
  };

  /// Runs a step of the walk, and adds the place to its errors.
  template <typename Step>
  std::invoke_result_t<Step> walk(Step step) {
    try {
      return step();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::BrokerRefused || error.code() == ErrorCode::ServerRefused) throw;
      const bool damaged = error.code() == ErrorCode::CorruptReply;
      throw Error(
          error.code(),
          fmt::format("cannot read topic '{}', partition {}, near offset {} from {}: {}", topic_.name, partition_,
                      walker_.batch_offset(), address_, error.what()),
          Hint{damaged ? "check the broker's log, or leave the batch out with bounds on `__offset`" : error.hint()});
    }
  }

  /// Moves the current request on. True once a reply has brought the split nearer to its end.
  bool fetch() {
    Stall& stall = stall_ ? *stall_ : stall_.emplace();
    try {
      if (!send_request()) return false;
      const std::uint64_t received_before = connection_->bytes_received();
      auto reply = walk([&] { return connection_->receive(reply_bytes_); });
      if (connection_->bytes_received() != received_before) stall.last_byte = Clock::now();
      if (reply) return accept(std::move(*reply), stall);
      if (Clock::now() - std::max(stall.last_byte, not_before_) > config_.poll_timeout + stall.wait - kFirstWait) {
        throw net::ConnectionError("no answer came within hive.kafka.poll.timeout.ms");
      }
    } catch (const net::ConnectionError& error) {
      disconnect();
      // If the broker has closed one that was idle, it has closed the others too.
      std::exchange(is_unproven_, false) ? source_.cluster->idle().close_all(address_) : retry(error.what());
    } catch (const net::SecurityError& failure) {
      throw source_.cluster->login()->explain(failure, address_);
    }
    return false;
  }

  /// True if a request is now in flight.
  bool send_request() {
    if (connection_ != nullptr && connection_->awaits_reply()) return true;
    if (Clock::now() < not_before_) return false;
    if (connection_ == nullptr) connect();
    // Near the split's end, ask for little more than is left of it.
    const double left = 1.25 * bytes_per_offset_ * static_cast<double>(unfetched_.size());
    // The first batch always comes whole, and is all that one offset needs.
    const double wanted =
        unfetched_.size() == 1 ? 1 : std::min(left + kFirstFetchBytes, static_cast<double>(fetch_bytes_));
    const auto max_bytes = static_cast<std::int32_t>(std::min<double>(wanted, config_.fetch_bytes));
    const Stall stall = stall_.value_or(Stall());
    connection_->send({&topic_, partition_, stall.last_offset.value_or(unfetched_.begin), max_bytes, config_.isolation,
                       static_cast<std::int32_t>(stall.wait.count())});
    return true;
  }

  void connect() {
    const auto found = std::ranges::find(source_.info.partitions, partition_, &PartitionInfo::id);
    const std::optional<Broker> leader = found == source_.info.partitions.end() ? std::nullopt : found->leader;
    if (!leader) throw net::ConnectionError("the partition has no leader");
    address_ = leader->address.to_string();
    if (!connections_.contains(address_)) {
      std::unique_ptr<Connection> made = source_.cluster->idle().take(address_);
      is_unproven_ = made != nullptr;
      if (!made) made = std::make_unique<Connection>(leader->address, config_, *source_.cluster->login());
      connections_.emplace(address_, std::move(made));
    }
    connection_ = connections_.at(address_).get();
  }

  void disconnect() {
    connections_.erase(address_);
    connection_ = nullptr;
  }

  bool accept(FetchReply reply, Stall& stall) {
    is_unproven_ = false;
    bytes_fetched_ += reply_bytes_.size();
    const auto throttle =
        std::clamp(std::chrono::milliseconds(reply.throttle_ms), 0ms, kThrottleLimit - stall.throttled);
    stall.throttled += throttle;
    not_before_ = Clock::now() + throttle;
    const bool is_of_last_offset = std::exchange(stall.last_offset, std::nullopt).has_value();
    const std::int64_t log_end =
        config_.isolation == Isolation::ReadCommitted ? reply.last_stable_offset : reply.high_watermark;
    const bool is_empty = reply.error == 0 && reply.batches.empty() && throttle == 0ms && log_end >= unfetched_.end;
    stall.empty_replies = is_empty ? stall.empty_replies + 1 : 0;
    if (is_of_last_offset) {
      if (is_empty) unfetched_.begin = unfetched_.end;
      return false;
    }
    if (reply.error != 0) {
      handle_error(static_cast<rd_kafka_resp_err_t>(reply.error));
      return false;
    }

    const auto bytes = static_cast<double>(reply.batches.size());
    const std::int64_t next = walk([&] { return walker_.open(std::move(reply), unfetched_); });
    if (next == unfetched_.begin) {
      if (throttle == 0ms) handle_no_records(log_end, stall);
      return false;
    }
    bytes_per_offset_ = bytes / static_cast<double>(next - unfetched_.begin);
    fetch_bytes_ = std::min<std::int64_t>(fetch_bytes_ * 4, config_.fetch_bytes);
    unfetched_.begin = next;
    stall_.reset();
    prefetch();
    return true;
  }

  /// Lets the broker send the next reply while this one is decoded.
  void prefetch() {
    try {
      if (!finished()) send_request();
    } catch (const net::ConnectionError&) {
      disconnect();  // The next fetch connects again.
    }
  }

  /// Some brokers send nothing where compaction has removed the log's last records. A slow read of remote storage
  /// looks the same, but then a fetch of the last offset, which is local, brings records.
  void handle_no_records(std::int64_t log_end, Stall& stall) {
    retry("the broker sends no records where there should be some");
    stall.wait = std::min(2 * stall.wait, kLongestWait);
    if (stall.empty_replies != 2) return;
    if (is_compacted(source_.cluster->topic_settings(topic_.name, *source_.cancellation)).value_or(false)) {
      stall.last_offset = log_end - 1;
    }
  }

  void handle_error(rd_kafka_resp_err_t code) {
    if (code == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE) throw offsets_deleted(topic_, partition_, unfetched_.begin);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
      throw source_.cluster->login()->denied("Read", topic_.name);
    }
    if (!is_transient(code)) {
      throw Error(ErrorCode::BrokerRefused, fmt::format("{} refused to serve topic '{}', partition {}: {}", address_,
                                                        topic_.name, partition_, rd_kafka_err2str(code)));
    }
    retry(rd_kafka_err2str(code));
  }

  /// Looks for the leader again and pauses, unless the stall has lasted too long.
  void retry(const std::string& reason) {
    if (stall_ && Clock::now() - stall_->began > config_.metadata_timeout + stall_->throttled) {
      throw Error(ErrorCode::BrokerUnreachable,
                  fmt::format("cannot read topic '{}', partition {}, from {}: {}", topic_.name, partition_,
                              address_.empty() ? config_.bootstrap_servers : address_, reason),
                  Hint{"check that broker, or raise hive.kafka.metadata.poll.timeout.ms"});
    }
    source_.info = source_.cluster->describe(topic_.name, *source_.cancellation);
    if (source_.info.topic.id != topic_.id) throw offsets_deleted(topic_, partition_, unfetched_.begin);
    connection_ = nullptr;
    not_before_ = std::max(not_before_, Clock::now() + kRetryPause);
  }

  ReaderSource source_;
  Topic topic_;
  const ClientConfig& config_;
  LogWalker walker_;
  Buffer reply_bytes_;

  std::map<std::string, std::unique_ptr<Connection>> connections_;
  /// To the partition's leader at `address_`, once chosen.
  Connection* connection_ = nullptr;
  std::string address_;
  /// Whether that connection was idle, and has not answered since.
  bool is_unproven_ = false;

  std::int32_t partition_ = 0;
  OffsetRange unfetched_;
  std::int64_t fetch_bytes_ = kFirstFetchBytes;
  double bytes_per_offset_ = 0;
  std::uint64_t bytes_fetched_ = 0;
  std::optional<Stall> stall_;
  Clock::time_point not_before_;
};

}  // namespace

std::unique_ptr<Reader> make_direct_reader(const ReaderSource& source) {
  if (source.cluster->login()->uses_oauth()) {
    throw Error(ErrorCode::Unsupported, "the direct reader cannot log in with OAUTHBEARER",
                Hint{"SET dipper.kafka.reader=auto"});
  }
  return std::make_unique<DirectReader>(source);
}

}  // namespace dipper::kafka
