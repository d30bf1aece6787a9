#include "scan/snapshot.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace dipper::scan {

Snapshot Snapshot::take(kafka::Cluster& cluster, const std::string& topic, const Cancellation& cancellation,
                        const NoticeSink& notice) {
  using kafka::Cluster;
  const kafka::Isolation isolation = cluster.config().isolation;
  std::vector<Cluster::OffsetQuestion> questions{{Cluster::kBegin, isolation},
                                                 {Cluster::kEnd, kafka::Isolation::ReadUncommitted}};
  if (isolation == kafka::Isolation::ReadCommitted) questions.push_back({Cluster::kEnd, isolation});
  const std::optional<Cluster::Layout> quick = cluster.look_again(topic, questions, cancellation);
  Snapshot snapshot{quick ? quick->info : cluster.describe(topic, cancellation)};
  std::vector<std::int32_t> partitions;
  for (const kafka::PartitionInfo& partition : snapshot.info.partitions) partitions.push_back(partition.id);

  const std::vector<kafka::FoundOffsets> answers =
      quick ? quick->offsets : cluster.find_offsets(topic, partitions, questions, cancellation);
  const kafka::FoundOffsets& begins = answers[0];
  const kafka::FoundOffsets& written = answers[1];
  kafka::FoundOffsets ends = answers.back();
  // A stable offset below the last written one means an open transaction only if it was asked for afterwards.
  if (!quick &&
      std::ranges::any_of(partitions, [&](std::int32_t id) { return ends.at(id).offset < written.at(id).offset; })) {
    ends = cluster.find_offsets(topic, partitions, Cluster::kEnd, isolation, cancellation);
  }

  std::vector<std::int32_t> held_back;
  for (const std::int32_t partition : partitions) {
    const std::int64_t end = ends.at(partition).offset.value();
    snapshot.logs.push_back({partition, {std::min(begins.at(partition).offset.value(), end), end}});
    if (end < written.at(partition).offset) held_back.push_back(partition);
  }
  if (quick) cluster.remember({snapshot.info, snapshot.logs});
  if (!held_back.empty()) {
    notice(fmt::format("an open transaction holds back the newest records of topic '{}', in partition {}", topic,
                       fmt::join(held_back, ", ")));
  }
  return snapshot;
}

}  // namespace dipper::scan
