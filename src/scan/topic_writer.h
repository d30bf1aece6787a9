#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "kafka/cluster.h"
#include "scan/table.h"

namespace dipper::scan {

/// How many of the metadata columns an INSERT can fill: all but `__error`.
inline constexpr std::size_t kWritableMetadata = 6;

struct TopicWrite {
  const Table& table;
  /// Gives rows of the table's columns, up to the last writable one, and is empty at the end.
  std::function<std::optional<formats::RowsView>()> next_rows;
  /// Whether the statement gives `__value`. Only then is a row of NULLs a tombstone.
  bool gives_values = false;
};

/// Writes each row as a record, and returns their number. The topics must be of one cluster, and share one producer and
/// any transaction. `id_folder` is where the home keeps its transactional ids.
/// Throws Error, whose message says what stays in the topics.
std::uint64_t write_topics(std::span<const TopicWrite> writes, const std::filesystem::path& id_folder,
                           kafka::ClusterPool& clusters, const NoticeSink& notice, const Cancellation& cancellation);

}  // namespace dipper::scan
