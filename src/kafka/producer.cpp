#include "kafka/producer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "common/strings/text.h"
#include "kafka/login.h"

namespace dipper::kafka {
namespace {

using namespace std::chrono_literals;
using Failure = Handle<rd_kafka_error_t, rd_kafka_error_destroy>;

constexpr int kPollMs = 50;

const char* data_or_null(std::optional<std::string_view> bytes) {
  if (!bytes) return nullptr;
  return bytes->empty() ? "" : bytes->data();
}

/// librdkafka asks for a producer id when metadata arrives from a broker that it keeps, or else after half a second.
/// The first reply may come from a bootstrap server, which it drops. A failure here only leaves that wait in place.
void prompt_for_producer_id(rd_kafka_t* client, rd_kafka_topic_t* topic) {
  for (int request = 0; request < 2; ++request) {
    const rd_kafka_metadata_t* reply = nullptr;
    if (rd_kafka_metadata(client, 0, topic, &reply, 4 * kPollMs) != RD_KAFKA_RESP_ERR_NO_ERROR) return;
    rd_kafka_metadata_destroy(reply);
  }
}

}  // namespace

Producer::Producer(std::shared_ptr<Cluster> cluster, const std::vector<TopicInfo>& topics, std::string transactional_id,
                   const Cancellation& cancellation)
    : cluster_(std::move(cluster)),
      cancellation_(cancellation),
      targets_(targets_of(topics)),
      id_(std::move(transactional_id)),
      client_(RD_KAFKA_PRODUCER, cluster_->config(), cluster_->login(), settings(), on_delivery) {
  for (const Target& target : targets_) {
    handles_.emplace_back(rd_kafka_topic_new(client_.get(), target.topic.name.c_str(), nullptr));
  }
  if (id_.empty()) prompt_for_producer_id(client_.get(), handles_[0].get());
  if (!id_.empty()) run_step("begin", [&](int timeout) { return rd_kafka_init_transactions(client_.get(), timeout); });
}

void Producer::begin() {
  if (!id_.empty()) run_step("begin", [&](int /*timeout*/) { return rd_kafka_begin_transaction(client_.get()); });
}

std::vector<Producer::Target> Producer::targets_of(const std::vector<TopicInfo>& topics) {
  std::vector<Target> targets;
  for (const TopicInfo& info : topics) {
    // Java's defaults stand in if the topic's settings cannot be seen, since every topic is made to take them.
    const Properties settings = cluster_->topic_settings(info.topic.name, cancellation_);
    targets.push_back({this, info.topic, integer_property(settings, "max.message.bytes", 1 << 20, 0, INT64_MAX),
                       integer_property(settings, "max.message.bytes", 16 << 10, 0, INT64_MAX),
                       std::vector<std::int64_t>(info.partitions.size(), -1)});
  }
  return targets;
}

Properties Producer::settings() const {
  const Properties& given = cluster_->config().librdkafka;
  // Above this, librdkafka would make batches that the topic refuses, and it does not split them.
  const std::int64_t batch_limit = std::ranges::min(targets_, {}, &Target::batch_limit).batch_limit;
  const std::int64_t limit =
      std::clamp<std::int64_t>(std::ranges::max(targets_, {}, &Target::size_limit).size_limit, 1000, 1'000'000'000);
  // The brokers' own default for the longest transaction.
  const std::int64_t transaction_ms = integer_property(given, "transaction.timeout.ms", 900'000, 0);
  Properties chosen{
      {"acks", "all"},
      {"enable.idempotence", "true"},
      {"partitioner", "murmur2_random"},
      {"message.max.bytes", std::to_string(limit)},
      {"batch.size", std::to_string(std::clamp<std::int64_t>(batch_limit, 1000, 1'000'000))},
      {"linger.ms", "20"},
      {"queue.buffering.max.kbytes", std::to_string(std::max<std::int64_t>(32 << 10, (limit >> 10) + 1))},
      {"delivery.timeout.ms",
       std::to_string(std::min<std::int64_t>(120'000, id_.empty() ? INT32_MAX : transaction_ms))},
  };
  if (!id_.empty()) {
    chosen.insert({{"transactional.id", id_}, {"transaction.timeout.ms", std::to_string(transaction_ms)}});
  }
  return chosen;
}

void Producer::send(std::size_t topic, const OutgoingRecord& record) {
  Target& target = targets_[topic];
  Handle<rd_kafka_headers_t, rd_kafka_headers_destroy> headers;
  if (!record.headers.empty()) headers.reset(rd_kafka_headers_new(record.headers.size()));
  for (const Header& header : record.headers) {
    rd_kafka_header_add(headers.get(), data_or_null(header.key), std::ssize(header.key), data_or_null(header.value),
                        std::ssize(header.value.value_or("")));
  }
  const auto bytes = [](rd_kafka_vtype_t type, std::optional<std::string_view> data) {
    return rd_kafka_vu_t{type, {.mem = {const_cast<char*>(data_or_null(data)), data.value_or("").size()}}};
  };
  const auto fields = std::to_array<rd_kafka_vu_t>({
      {RD_KAFKA_VTYPE_RKT, {.rkt = handles_[topic].get()}},
      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
      {RD_KAFKA_VTYPE_OPAQUE, {.ptr = &target}},
      {RD_KAFKA_VTYPE_PARTITION, {.i32 = record.partition.value_or(RD_KAFKA_PARTITION_UA)}},
      {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = record.timestamp.value_or(0)}},
      bytes(RD_KAFKA_VTYPE_KEY, record.key),
      bytes(RD_KAFKA_VTYPE_VALUE, record.value),
      {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}},
  });
  while (const Failure refused{rd_kafka_produceva(client_.get(), fields.data(), fields.size())}) {
    const rd_kafka_resp_err_t code = rd_kafka_error_code(refused.get());
    // A record that an empty queue has no room for will never fit.
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && sent_ == acknowledged_) {
      throw failure(target, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
    }
    poll(code == RD_KAFKA_RESP_ERR__QUEUE_FULL ? kPollMs : 0);
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) throw failure(target, code);
  }
  std::ignore = headers.release();  // The message owns them now.
  constexpr std::uint64_t kRecordsPerPoll = 1024;
  if (++sent_ % kRecordsPerPoll == 0) poll(0);
}

void Producer::flush() {
  while (rd_kafka_flush(client_.get(), kPollMs) != RD_KAFKA_RESP_ERR_NO_ERROR) poll(0);
  poll(0);
}

void Producer::commit() {
  flush();
  if (id_.empty()) return;
  run_step(
      "commit", [&](int timeout) { return rd_kafka_commit_transaction(client_.get(), timeout); },
      /*cancellable=*/false);
}

void Producer::await_markers() {
  try {
    for (const Target& target : targets_) await_markers(target);
  } catch (const Error&) {
    return;  // The records are committed, so the statement must not fail now.
  }
}

bool Producer::abandon() {
  const int timeout_ms = cancellation_.requested() ? 600 : 5000;
  if (!id_.empty()) return !Failure(rd_kafka_abort_transaction(client_.get(), timeout_ms));
  rd_kafka_flush(client_.get(), first_failure_ == RD_KAFKA_RESP_ERR_NO_ERROR ? timeout_ms : kPollMs);
  return true;
}

void Producer::on_delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* /*client*/) noexcept {
  auto& target = *static_cast<Target*>(message->_private);
  Producer& self = *target.producer;
  if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    ++self.acknowledged_;
    if (message->partition < std::ssize(target.last_offsets)) target.last_offsets[message->partition] = message->offset;
  } else if (self.first_failure_ == RD_KAFKA_RESP_ERR_NO_ERROR) {
    self.first_failure_ = message->err;
    self.failed_target_ = &target;
  }
}

void Producer::run_step(std::string_view what, const std::function<rd_kafka_error_t*(int)>& step, bool cancellable) {
  const Clock::time_point deadline = Clock::now() + cluster_->config().metadata_timeout;
  while (const Failure failed{step(2 * kPollMs)}) {
    const bool may_pass = rd_kafka_error_is_retriable(failed.get()) != 0;
    if (cancellable) cancellation_.check();
    if (may_pass && Clock::now() < deadline) continue;
    if (rd_kafka_error_code(failed.get()) == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED) {
      throw Error(ErrorCode::BrokerRefused, fmt::format("Kafka's ACLs do not allow the transactional id '{}'", id_),
                  Hint{"have it granted with kafka-acls --add --operation Write --transactional-id dipper- "
                       "--resource-pattern-type prefixed"});
    }
    const bool unknown = may_pass && !cancellable;
    throw Error(unknown ? ErrorCode::OutcomeUnknown : ErrorCode::BrokerRefused,
                fmt::format("cannot {} the transaction on topic '{}': {}", what, targets_[0].topic.name,
                            rd_kafka_error_string(failed.get())),
                Hint{unknown ? "all of its records were written or none: look at the topic before you run it again"
                             : "check kafka.producer.transaction.timeout.ms, and the brokers' transaction settings"});
  }
}

void Producer::poll(int timeout_ms) {
  rd_kafka_poll(client_.get(), timeout_ms);
  if (first_failure_ != RD_KAFKA_RESP_ERR_NO_ERROR) throw failure(*failed_target_, first_failure_);
  cancellation_.check();
}

void Producer::await_markers(const Target& target) {
  std::vector<std::int32_t> waiting;
  for (std::int32_t partition = 0; partition < std::ssize(target.last_offsets); ++partition) {
    if (target.last_offsets[partition] >= 0) waiting.push_back(partition);
  }
  for (const auto deadline = Clock::now() + 1s; !waiting.empty() && Clock::now() < deadline;
       std::this_thread::sleep_for(5ms)) {
    const FoundOffsets ends =
        cluster_->find_offsets(target.topic.name, waiting, Cluster::kEnd, Isolation::ReadCommitted, cancellation_);
    std::erase_if(waiting,
                  [&](std::int32_t partition) { return ends.at(partition).offset > target.last_offsets[partition]; });
  }
}

Error Producer::failure(const Target& target, rd_kafka_resp_err_t code) {
  const std::string& topic = target.topic.name;
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
    return {
        ErrorCode::LimitExceeded,
        fmt::format("a record is too large for topic '{}', whose max.message.bytes is {}", topic, target.size_limit),
        Hint{"raise that, and kafka.producer.max.request.size and buffer.memory if the table sets them"}};
  }
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) return cluster_->login()->denied("Write", topic);
  if (code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) {
    const auto last = client_.last_failure();
    return {ErrorCode::BrokerUnreachable,
            fmt::format("Kafka at {} did not acknowledge a record in time{}", cluster_->config().bootstrap_servers,
                        last ? ": " + last->description : ""),
            Hint{"check the brokers, or raise kafka.producer.delivery.timeout.ms"}};
  }
  std::array<char, 512> fatal{};
  const bool is_fatal = rd_kafka_fatal_error(client_.get(), fatal.data(), fatal.size()) != RD_KAFKA_RESP_ERR_NO_ERROR;
  return {
      ErrorCode::BrokerRefused,
      fmt::format("Kafka refused a record for topic '{}': {}", topic, is_fatal ? fatal.data() : rd_kafka_err2str(code)),
      Hint{code == RD_KAFKA_RESP_ERR_INVALID_RECORD ? "a compacted topic needs a `__key` in every record" : ""}};
}

}  // namespace dipper::kafka
