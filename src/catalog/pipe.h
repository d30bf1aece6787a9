#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/store.h"
#include "common/config/properties.h"
#include "common/types/record_mark.h"

namespace dipper::catalog {

/// How far a pipe has copied.
struct PipePosition {
  /// Counts the commits and the moves, so the higher of two positions is the later.
  std::int64_t sequence = 0;
  /// The source topic's id, in hex.
  std::string topic_id;
  /// The next offset to read, by partition. A later partition starts at 0.
  std::vector<std::int64_t> offsets;
  /// Written in all.
  std::int64_t rows = 0;

  // If the target is a topic: its id, and by partition an offset that parts the records written up to here from later
  // ones.
  std::string target_id;
  std::vector<std::int64_t> target_ends;

  /// By partition, the last record before its offset.
  std::vector<RecordMark> marks;
  /// In microseconds since 1970: a time after which every tombstone that the pipe still needs was written. 0 until a
  /// pipe that starts at the beginning has run.
  std::int64_t caught_up = 0;
  /// By the name of each table or topic that holds its rows, what tells that from a later one of the name.
  Properties targets;
};

struct Pipe {
  std::string database;
  std::string name;
  /// Random, and so unique among homes too. It names the pipe's lock, and its topic and transactions in Kafka.
  std::string id;
  std::string body;
  /// The database of the body's unqualified names.
  std::string body_database;
  /// With whose rights it runs, or empty for the home folder's owner.
  std::string owner;
  /// The owner's, as SET ROLE gave it. Empty for all of them.
  std::string role;
  /// Whether only the owner's masks and row filters apply, because a server that checks no grants made it.
  bool skips_grants = false;
  /// 0 if only RUN PIPE runs it.
  std::int64_t every_seconds = 0;
  bool paused = false;
  /// The settings that give the body its meaning, as they were when it was written.
  Properties settings;
  /// The user's own settings for its runs, which override those.
  Properties properties;

  /// If the target is a topic, the position in Kafka can be one commit ahead of this.
  PipePosition position;
  /// The commit log's version when the position was stored.
  std::int64_t version = 0;

  /// When the last run began, in microseconds since 1970, or 0.
  std::int64_t last_run = 0;
  std::int64_t last_rows = 0;
  std::string last_error;
};

class PipeStore : public Store {
 public:
  using Store::Store;

  /// The pipes of every database, sorted by name.
  std::vector<Pipe> list();
  std::optional<Pipe> find(const std::string& database, const std::string& name);
  virtual void put(const Pipe& pipe);
  void remove(const std::string& database, const std::string& name);
};

}  // namespace dipper::catalog
