#include "security/audit_topic.h"

#include <fmt/format.h>

#include <optional>
#include <thread>

#include "common/config/hadoop_settings.h"
#include "kafka/producer.h"

namespace dipper::security {

AuditTopic::AuditTopic(std::string topic, const Properties& settings, NoticeSink notice)
    : topic_(std::move(topic)), notice_(std::move(notice)) {
  if (text_setting(settings, "kafka.bootstrap.servers").empty()) {
    throw Error(ErrorCode::InvalidArgument, "dipper.server.audit.topic needs a cluster",
                Hint{"start with -b HOST:PORT"});
  }
  config_ = kafka::ClientConfig::for_producer(settings, notice_);
  config_.exactly_once = false;
  sender_ = std::async(std::launch::async, &AuditTopic::run, this);
}

AuditTopic::~AuditTopic() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  sender_.wait_for(std::chrono::seconds(5));
  stopping_.request();
}

void AuditTopic::add(std::string line) {
  constexpr std::size_t kMaxWaiting = 20'000;
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() < kMaxWaiting) {
    waiting_.push_back(std::move(line));
  } else {
    ++dropped_;
  }
  changed_.notify_all();
}

bool AuditTopic::take(std::vector<std::string>& batch) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_closing_ || !waiting_.empty(); });
  if (dropped_ > 0) notice_(fmt::format("{} audit records are only in the files", std::exchange(dropped_, 0)));
  batch = std::exchange(waiting_, {});
  return !batch.empty();
}

void AuditTopic::run() {
  kafka::ClusterPool clusters;
  std::optional<kafka::Producer> producer;
  std::string complaint;
  for (std::vector<std::string> batch; !stopping_.requested() && (!batch.empty() || take(batch));) {
    try {
      if (!producer) {
        const std::shared_ptr<kafka::Cluster> cluster = clusters.get(config_, notice_);
        producer.emplace(cluster, std::vector{cluster->describe_or_create(topic_, notice_, stopping_)}, "", stopping_);
      }
      for (const std::string& line : batch) producer->send(0, {.value = line});
      producer->flush();
      batch.clear();
      complaint.clear();
    } catch (const std::exception& failure) {
      producer.reset();
      if (std::exchange(complaint, failure.what()) != failure.what()) {
        notice_(fmt::format("cannot send audit records to the topic '{}': {}", topic_, complaint));
      }
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

}  // namespace dipper::security
