#include "pipes/position.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "common/strings/text.h"
#include "common/types/decimal.h"
#include "hiveql/printer.h"
#include "scan/log_history.h"
#include "scan/pruning.h"

namespace dipper::pipes {
namespace {

std::int64_t offset_in(const Position& position, std::int32_t partition) {
  return partition < std::ssize(position.offsets) ? position.offsets[partition] : 0;
}

std::string here(const Position& position) { return fmt::format("OFFSETS ({})", offsets_text(position)); }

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

void check_same_records(const catalog::Pipe& pipe, const Position& position, const kafka::ReaderSource& source,
                        const scan::Snapshot& snapshot, const Ranges& ranges) {
  std::vector<scan::Bookmark> bookmarks;
  for (const auto& [partition, offsets] : ranges) {
    if (partition >= std::ssize(position.marks)) continue;
    bookmarks.push_back({partition, offset_in(position, partition), position.marks[partition]});
  }
  const std::vector<std::int32_t> partitions = scan::diverged(source, snapshot, bookmarks);
  if (partitions.empty()) return;
  throw loss(pipe,
             fmt::format("in partition {} of topic '{}', other records have taken offsets that `{}` has read, as after "
                         "an unclean election, a restore or a recreation; going on would leave those records out",
                         fmt::join(partitions, ", "), source.info.topic.name, pipe.name),
             here(position));
}

void check_no_missed_deletes(const catalog::Pipe& pipe, const Position& position, const kafka::ReaderSource& source,
                             const Properties& settings, const Ranges& ranges, std::int64_t now) {
  constexpr std::int64_t kKafkasDefault = 86'400'000;
  const std::int64_t kept_ms = integer_property(settings, "delete.retention.ms", kKafkasDefault, 0, INT64_MAX);
  const std::int64_t behind_ms = (now - position.caught_up) / 1000;
  if (behind_ms <= kept_ms || !kafka::is_compacted(settings).value_or(true)) return;
  const std::optional<kafka::Split> compacted = scan::first_compacted(source, ranges);
  if (!compacted) return;
  throw loss(pipe,
             fmt::format("`{}` may have missed deletes: it last caught up {} ms ago, topic '{}' keeps a tombstone for "
                         "{} ms (delete.retention.ms), and compaction has removed unread records of partition {}",
                         pipe.name, behind_ms, source.info.topic.name, kept_ms, compacted->partition),
             here(position));
}

void check_same_targets(const catalog::Pipe& pipe, const Position& position, const Properties& targets) {
  for (const auto& [name, identity] : targets) {
    if (position.rows == 0 || find_property(position.targets, name).value_or(identity) == identity) continue;
    throw Error(
        ErrorCode::OffsetsDeleted,
        fmt::format("the {} was dropped or replaced since `{}` wrote to it, so it lacks the pipe's rows", name,
                    pipe.name),
        Hint{fmt::format("to fill it again, run: ALTER PIPE {} MOVE TO EARLIEST; to go on without them, MOVE TO {}",
                         hiveql::print(hiveql::TableName{pipe.database, pipe.name}), here(position))});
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

void mark(Position& position, const kafka::ReaderSource& source, const Ranges& ranges) {
  position.marks.resize(position.offsets.size());
  auto range = ranges.begin();
  for (const RecordMark& last : scan::last_marks(source, ranges)) {
    if (last.offset >= 0) position.marks.at(range->partition) = last;
    ++range;
  }
}

}  // namespace dipper::pipes
