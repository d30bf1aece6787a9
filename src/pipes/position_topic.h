#pragma once

#include <memory>
#include <string>

#include "kafka/cluster.h"
#include "kafka/producer.h"
#include "pipes/position.h"

namespace dipper::pipes {

/// The name is also the pipe's transactional id.
inline std::string position_topic_name(const catalog::Pipe& pipe) { return "dipper-pipe-" + pipe.id; }

/// The compacted topic that stores a pipe's position in the same transaction as the target's records. Each pipe has its
/// own topic, so one pipe's open transaction never hides another's position. docs/pipes.md has the format. The pipe and
/// the cancellation must outlive this object. Calls throw Error. Not thread-safe.
class PositionTopic {
 public:
  /// `client` is the configuration for reading the target topic.
  PositionTopic(const catalog::Pipe& pipe, kafka::ClientConfig client, kafka::ClusterPool& clusters,
                const Cancellation& cancellation);

  [[nodiscard]] std::string name() const { return position_topic_name(pipe_); }

  kafka::TopicInfo describe_or_create(const NoticeSink& notice);
  void remove();

  struct Reading {
    /// The topic's last committed position or the catalog's position, whichever is later.
    Position position;
    /// False if a transaction with a later position is still open. The target may already show its records.
    bool is_settled = true;
  };
  Reading read();
  /// Waits until no transaction is open, and reads the position. Call only after the last writer is fenced.
  Position read_settled();

  /// `topic` is the position topic's index in the producer.
  void send(kafka::Producer& producer, std::size_t topic, const Position& position) const;

  /// The target as it was at the reading's position, for `pipe_rows`. Take the `target` snapshot before `reading`.
  scan::Snapshot target_at(const Reading& reading, scan::Snapshot target);

 private:
  [[nodiscard]] Position parse(std::string_view value) const;
  /// Sleeps briefly between attempts. Throws once the cluster's metadata timeout has passed.
  void pause(kafka::Clock::time_point since, const std::string& topic) const;

  const catalog::Pipe& pipe_;
  std::shared_ptr<kafka::Cluster> cluster_;
  const Cancellation& cancellation_;
};

/// Raises `position.target_ends` to the snapshot's end offsets. The snapshot must hold no later records of the pipe.
void cover(Position& position, const scan::Snapshot& target);

}  // namespace dipper::pipes
