#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "kafka/cluster.h"
#include "kafka/producer.h"
#include "scan/table.h"

namespace dipper::scan {

/// How many of the metadata columns an INSERT can fill: all but `__error`.
inline constexpr std::size_t kWritableMetadata = 6;

struct TopicWrite {
  const Table& table;
  /// Returns rows of the table's columns up to the last writable metadata column, or empty at the end.
  std::function<std::optional<formats::RowsView>()> next_rows;
  /// Whether the statement gives `__value`, so that a row of NULLs is a tombstone.
  bool gives_values = false;
  /// Whether a row of NULLs that has a key is a tombstone even without `gives_values`.
  bool passes_tombstones = false;
};

/// Sends a record for each row to the producer's topic at index `topic`. Returns the record count. Throws Error.
std::uint64_t send_rows(const TopicWrite& write, kafka::Producer& producer, std::size_t topic,
                        const Cancellation& cancellation);

/// Writes each row as a record, and returns the record count. The topics must be in one cluster, and share one producer
/// and any transaction. `id_folder` is where the home folder keeps its transactional ids.
/// Throws Error, whose message says which records stay in the topics.
std::uint64_t write_topics(std::span<const TopicWrite> writes, const std::filesystem::path& id_folder,
                           kafka::ClusterPool& clusters, const NoticeSink& notice, const Cancellation& cancellation);

}  // namespace dipper::scan
