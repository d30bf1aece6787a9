#include "spark/cluster.h"

#include <nlohmann/json.hpp>

#include <array>
#include <atomic>

namespace dipper::spark {
namespace {

using engine::Stage;

/// Throws the error that it may be.
nlohmann::json receive_header(Channel& channel) {
  nlohmann::json header = nlohmann::json::parse(channel.receive());
  if (header.at("kind") != "error") return header;
  throw Error(ErrorCode::ServerUnreachable, header.at("message"), Hint{header.at("hint")});
}

/// Each stage is a header, its fragment, its splits and its broadcast, and then its inputs.
void send_stage(Channel& channel, const Stage& stage) {
  constexpr std::array kSources{"splits", "shuffle", "chain", "kept"};
  channel.send_json({{"id", stage.id},
                     {"source", kSources.at(static_cast<std::size_t>(stage.source))},
                     {"tasks", stage.tasks},
                     {"has_secret", stage.has_secret},
                     {"splits", stage.splits.size()},
                     {"broadcast", stage.broadcast.size()},
                     {"inputs", stage.inputs.size()}});
  channel.send(stage.fragment);
  for (const std::string& split : stage.splits) channel.send(split);
  for (const std::string& batch : stage.broadcast) channel.send(batch);
  for (const Stage& input : stage.inputs) send_stage(channel, input);
}

/// A statement that starts again keeps its job id and numbers its stages anew, while tasks of the old ones may still
/// report. This tells them apart.
std::uint64_t new_attempt() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

class SparkRun final : public engine::ClusterRun {
 public:
  explicit SparkRun(Channel channel) : channel_(std::move(channel)) {}

  bool wait(std::chrono::milliseconds patience) override { return channel_.wait(patience); }

  Message next() override {
    const nlohmann::json header = receive_header(channel_);
    if (header.at("kind") == "end") return {};
    if (header.at("kind") == "batch") return {Message::Kind::Batch, channel_.receive()};
    return {Message::Kind::Report, channel_.receive(), header.at("stage"), header.at("task"), header.at("worker")};
  }

 private:
  Channel channel_;
};

class SparkCluster final : public engine::Cluster {
 public:
  SparkCluster(std::shared_ptr<Application> application, std::string job_id, std::string description,
               const Cancellation& cancellation)
      : application_(std::move(application)),
        job_id_(std::move(job_id)),
        description_(std::move(description)),
        cancellation_(cancellation) {}

  std::size_t slots() override {
    if (slots_ > 0) return slots_;
    Channel channel = application_->connect();
    channel.send_json({{"kind", "slots"}});
    while (!channel.wait(std::chrono::milliseconds(50))) cancellation_.check();
    return slots_ = receive_header(channel).at("slots");
  }

  std::unique_ptr<engine::ClusterRun> start(const Stage& stage, Output output) override {
    Channel channel = application_->connect();
    channel.send_json({{"kind", "run"},
                       {"job", job_id_},
                       {"attempt", attempt_},
                       {"description", description_},
                       {"fetched", output == Output::Fetched}});
    send_stage(channel, stage);
    return std::make_unique<SparkRun>(std::move(channel));
  }

 private:
  std::shared_ptr<Application> application_;
  std::string job_id_;
  std::string description_;
  const Cancellation& cancellation_;
  std::uint64_t attempt_ = new_attempt();
  std::size_t slots_ = 0;
};

}  // namespace

std::shared_ptr<engine::Cluster> cluster_for(std::shared_ptr<Application> application, std::string job_id,
                                             std::string description, const Cancellation& cancellation) {
  return std::make_shared<SparkCluster>(std::move(application), std::move(job_id), std::move(description),
                                        cancellation);
}

}  // namespace dipper::spark
