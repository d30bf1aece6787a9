#include "pipes/position.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "common/decimal.h"
#include "common/text.h"
#include "hiveql/printer.h"
#include "scan/pruning.h"

namespace dipper::pipes {
namespace {

std::int64_t offset_in(const Position& position, std::int32_t partition) {
  return partition < std::ssize(position.offsets) ? position.offsets[partition] : 0;
}

Error loss(const catalog::Pipe& pipe, const std::string& message, const std::string& place) {
  const std::string name = hiveql::print(hiveql::TableName{pipe.database, pipe.name});
  return {ErrorCode::OffsetsDeleted, message,
          Hint{fmt::format("to accept that and go on, run: ALTER PIPE {} MOVE TO {}", name, place)}};
}

}  // namespace

std::string id_text(const kafka::Topic& topic) {
  return fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(topic.id)), ""));
}

std::string offsets_text(const Position& position) {
  std::vector<std::string> items;
  for (const std::int64_t offset : position.offsets) items.push_back(fmt::format("{} = {}", items.size(), offset));
  return join(items, ", ");
}

void check_nothing_lost(const catalog::Pipe& pipe, const Position& position, const scan::Snapshot& source) {
  const kafka::Topic& topic = source.info.topic;
  if (id_text(topic) != position.topic_id) {
    throw loss(pipe,
               fmt::format("topic '{}' was recreated, or is not the one that `{}` has been reading; whatever that held "
                           "from the offsets ({}) on is lost",
                           topic.name, pipe.name, offsets_text(position)),
               "EARLIEST");
  }
  std::vector<std::string> lost;
  std::vector<std::string> starts;
  for (const auto& [partition, log] : source.logs) {
    const std::int64_t next = offset_in(position, partition);
    if (next >= log.begin) continue;
    lost.push_back(fmt::format("offsets {} to {} of partition {}", next, log.begin - 1, partition));
    starts.push_back(fmt::format("{} = {}", partition, log.begin));
  }
  if (lost.empty()) return;
  throw loss(pipe,
             fmt::format("records that `{}` has not read were deleted from topic '{}': {}", pipe.name, topic.name,
                         join(lost, ", ")),
             fmt::format("OFFSETS ({})", join(starts, ", ")));
}

void check_continuous(const catalog::Pipe& pipe, const Position& position, const scan::Snapshot& source) {
  check_nothing_lost(pipe, position, source);
  for (const auto& [partition, log] : source.logs) {
    if (offset_in(position, partition) <= log.end) continue;
    throw loss(pipe,
               fmt::format("partition {} of topic '{}' was cut back: it ends at offset {}, but `{}` has read up to {}",
                           partition, source.info.topic.name, log.end, pipe.name, offset_in(position, partition)),
               fmt::format("OFFSETS ({} = {})", partition, log.end));
  }
}

Ranges unread(const Position& position, const scan::Snapshot& source) {
  Ranges ranges;
  for (const auto& [partition, log] : source.logs) {
    const kafka::OffsetRange rest{offset_in(position, partition), log.end};
    if (!rest.empty()) ranges.push_back({partition, rest});
  }
  return ranges;
}

Ranges first_step(Ranges ranges, std::int64_t most) {
  const std::int64_t total = scan::total_offsets(ranges);
  for (auto& [partition, offsets] : total > most ? std::span(ranges) : std::span<kafka::Split>()) {
    const auto share = static_cast<std::int64_t>(Int128{offsets.size()} * most / total);
    offsets.end = offsets.begin + std::max<std::int64_t>(share, 1);
  }
  return ranges;
}

Position after(Position position, const Ranges& ranges) {
  ++position.sequence;
  for (const auto& [partition, offsets] : ranges) {
    position.offsets.resize(std::max<std::size_t>(position.offsets.size(), partition + 1));
    position.offsets[partition] = offsets.end;
  }
  return position;
}

}  // namespace dipper::pipes
