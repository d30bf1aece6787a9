#pragma once

#include <memory>
#include <string>

#include "kafka/cluster.h"
#include "kafka/producer.h"
#include "pipes/position.h"

namespace dipper::pipes {

/// Also the pipe's transactional id.
inline std::string position_topic_name(const catalog::Pipe& pipe) { return "dipper-pipe-" + pipe.id; }

/// The compacted topic, beside a pipe's target topic, that takes its position in the same transaction as its records.
/// Each pipe has its own, so that one's open transaction never hides another's position. docs/pipes.md has its format.
/// The pipe and the cancellation must outlive it. Calls throw Error. Not thread-safe.
class PositionTopic {
 public:
  /// `client` is how the target is read.
  PositionTopic(const catalog::Pipe& pipe, kafka::ClientConfig client, kafka::ClusterPool& clusters,
                const Cancellation& cancellation);

  [[nodiscard]] std::string name() const { return position_topic_name(pipe_); }

  kafka::TopicInfo describe_or_create(const NoticeSink& notice);
  void remove();

  struct Reading {
    /// The later of the topic's last committed position and the catalog's.
    Position position;
    /// False if a transaction with a later position is still open here. The target may show its records already.
    bool is_settled = true;
  };
  Reading read();
  /// Call it once the last writer is fenced.
  Position read_settled();

  /// `topic` is this one's index in the producer.
  void send(kafka::Producer& producer, std::size_t topic, const Position& position) const;

  /// The target as it was at a position, for `pipe_rows`. Take `target` before the reading.
  scan::Snapshot target_at(const Reading& reading, scan::Snapshot target);

 private:
  [[nodiscard]] Position parse(std::string_view value) const;
  /// Throws once the cluster's metadata timeout has passed.
  void pause(kafka::Clock::time_point since, const std::string& topic) const;

  const catalog::Pipe& pipe_;
  std::shared_ptr<kafka::Cluster> cluster_;
  const Cancellation& cancellation_;
};

/// Raises the position's target ends to those of a snapshot that holds none of the pipe's later records.
void cover(Position& position, const scan::Snapshot& target);

}  // namespace dipper::pipes
