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
  /// The total number of rows written.
  std::int64_t rows = 0;

  // Set if the target is a topic: the topic's id and, for each partition, an offset that separates the records written
  // up to this position from later records.
  std::string target_id;
  std::vector<std::int64_t> target_ends;

  /// For each partition, the last record before the next offset to read.
  std::vector<RecordMark> marks;
  /// In microseconds since 1970: a time after which every tombstone that the pipe still needs was written. 0 until a
  /// pipe that starts at the beginning has run.
  std::int64_t caught_up = 0;
  /// The identity of each target table or topic, by name. A recreated target has a different identity.
  Properties targets;
};

struct Pipe {
  std::string database;
  std::string name;
  /// A random id, unique across home folders. It names the pipe's lock, position topic and Kafka transactions.
  std::string id;
  std::string body;
  /// The database of the body's unqualified names.
  std::string body_database;
  /// The user whose rights the pipe runs with, or empty for the home folder's owner.
  std::string owner;
  /// The owner's role, as SET ROLE gave it. Empty for all the owner's roles.
  std::string role;
  /// Whether only the owner's masks and row filters apply, because the creating server checked no grants.
  bool skips_grants = false;
  /// The interval between runs, or 0 if only RUN PIPE runs the pipe.
  std::int64_t every_seconds = 0;
  bool paused = false;
  /// The settings that affect the body's meaning, as they were when the body was written.
  Properties settings;
  /// The settings that the user gave for the pipe's runs. They override `settings`.
  Properties properties;
  /// The definition that was inferred for a source without DDL, as JSON. Empty for any other source.
  std::string source;

  /// A topic or an Iceberg table holds the position itself, and this is then only a copy, which can lag.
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
