#include "pipes/position_topic.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <thread>

#include "kafka/reader.h"

namespace dipper::pipes {
namespace {

using namespace std::chrono_literals;

constexpr int kFormat = 2;

kafka::ClientConfig committed_only(kafka::ClientConfig client) {
  client.isolation = kafka::Isolation::ReadCommitted;
  return client;
}

}  // namespace

PositionTopic::PositionTopic(const catalog::Pipe& pipe, kafka::ClientConfig client, kafka::ClusterPool& clusters,
                             const Cancellation& cancellation)
    : pipe_(pipe),
      cluster_(clusters.get(committed_only(std::move(client)), ignore_notice)),
      cancellation_(cancellation) {}

kafka::TopicInfo PositionTopic::describe_or_create(const NoticeSink& notice) {
  try {
    return cluster_->describe(name(), cancellation_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::UnknownTopic) throw;
  }
  if (pipe_.position.rows > 0) {
    notice(fmt::format("the target's cluster has no topic '{}', so `{}` goes on from the position in the catalog",
                       name(), pipe_.name));
  }
  return cluster_->create_topic(name(), {{"cleanup.policy", "compact"}}, cancellation_);
}

void PositionTopic::remove() { cluster_->delete_topic(name(), cancellation_); }

PositionTopic::Reading PositionTopic::read() {
  Reading reading{pipe_.position};
  scan::Snapshot snapshot;
  try {
    snapshot = scan::Snapshot::take(*cluster_, name(), cancellation_,
                                    [&](const std::string& /*held_back*/) { reading.is_settled = false; });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::UnknownTopic) throw;
    return reading;
  }
  const std::unique_ptr<kafka::Reader> reader = kafka::make_reader({cluster_, snapshot.info, &cancellation_});
  std::optional<std::string> last;
  kafka::read_to_last(*reader, snapshot.logs.at(0), cancellation_,
                      [&](const kafka::Record& record) { last = record.value.value_or(""); });
  if (last) reading.position = std::ranges::max(reading.position, parse(*last), {}, &Position::sequence);
  return reading;
}

Position PositionTopic::read_settled() {
  for (const auto began = kafka::Clock::now();; pause(began, name())) {
    if (Reading reading = read(); reading.is_settled) return std::move(reading.position);
  }
}

void PositionTopic::send(kafka::Producer& producer, std::size_t topic, const Position& position) const {
  nlohmann::json marks = nlohmann::json::array();
  for (const auto& [offset, leader_epoch, digest] : position.marks) {
    marks.push_back({{"offset", offset}, {"leader_epoch", leader_epoch}, {"digest", digest}});
  }
  const std::string value = nlohmann::json{
      {"format", kFormat},
      {"sequence", position.sequence},
      {"topic_id", position.topic_id},
      {"offsets", position.offsets},
      {"rows", position.rows},
      {"marks", marks},
      {"caught_up", position.caught_up},
      {"targets", position.targets},
      {"target_id", position.target_id},
      {"target_ends",
       position.target_ends}}.dump();
  producer.send(topic, {.partition = 0, .key = pipe_.database + "." + pipe_.name, .value = value});
}

Position PositionTopic::parse(std::string_view value) const {
  try {
    const auto json = nlohmann::json::parse(value);
    if (json.at("format") <= kFormat) {
      Position position{json.at("sequence"), json.at("topic_id"),  json.at("offsets"),
                        json.at("rows"),     json.at("target_id"), json.at("target_ends")};
      for (const nlohmann::json& mark : json.value("marks", nlohmann::json::array())) {
        position.marks.push_back({mark.at("offset"), mark.at("leader_epoch"), mark.at("digest")});
      }
      position.caught_up = json.value("caught_up", pipe_.position.caught_up);
      position.targets = json.value("targets", Properties());
      return position;
    }
  } catch (const nlohmann::json::exception&) {
    throw Error(ErrorCode::BadRecord, fmt::format("the last record of topic '{}' is no pipe's position", name()),
                Hint{"delete that topic, and the pipe goes on from the position in the catalog"});
  }
  throw Error(ErrorCode::Unsupported, fmt::format("the position in topic '{}' has a later format", name()),
              Hint{"upgrade Dipper"});
}

scan::Snapshot PositionTopic::target_at(const Reading& reading, scan::Snapshot target) {
  const std::string topic = target.info.topic.name;
  if (reading.position.target_id != id_text(target.info.topic)) return target;
  Position bound = reading.position;
  if (reading.is_settled) cover(bound, target);
  // A commit's markers reach the partitions at different moments.
  const auto lags = [&](const kafka::Split& log) { return log.offsets.end < bound.target_ends[log.partition]; };
  for (const auto began = kafka::Clock::now();; pause(began, topic)) {
    bound.target_ends.resize(std::max(bound.target_ends.size(), target.logs.size()));
    if (target.logs.size() == bound.target_ends.size() && std::ranges::none_of(target.logs, lags)) break;
    target = scan::Snapshot::take(*cluster_, topic, cancellation_, ignore_notice);
  }
  for (auto& [partition, offsets] : target.logs) offsets.end = std::max(offsets.begin, bound.target_ends[partition]);
  return target;
}

void PositionTopic::pause(kafka::Clock::time_point since, const std::string& topic) const {
  cancellation_.check();
  if (kafka::Clock::now() - since < cluster_->config().metadata_timeout) return std::this_thread::sleep_for(10ms);
  throw Error(ErrorCode::BrokerRefused,
              fmt::format("an open transaction in topic '{}' holds back what `{}` has committed", topic, pipe_.name),
              Hint{"try again once its writer has ended; if the brokers have left it hanging, kafka-transactions.sh "
                   "find-hanging shows it"});
}

void cover(Position& position, const scan::Snapshot& target) {
  const std::string id = id_text(target.info.topic);
  if (std::exchange(position.target_id, id) != id) position.target_ends.clear();
  position.target_ends.resize(std::max(position.target_ends.size(), target.logs.size()));
  for (const auto& [partition, offsets] : target.logs) {
    position.target_ends[partition] = std::max(position.target_ends[partition], offsets.end);
  }
}

}  // namespace dipper::pipes
