#include "kafka/log_walker.h"

#include <algorithm>
#include <functional>

#include "kafka/wire.h"

namespace dipper::kafka {
namespace {

constexpr std::int16_t kAbortMarker = 0;
/// Batches are given together up to this size, so that a producer that sends each record alone costs little more.
constexpr std::size_t kGatheredBytes = std::size_t{64} << 10;
constexpr std::size_t kSmallBatchBytes = kGatheredBytes / 8;
constexpr std::size_t kTinyBatchBytes = 1024;

/// Each header's place depends on the one before, so a walk over tiny batches would wait for memory at each.
void prefetch_ahead(std::string_view rest, std::size_t size) {
  constexpr std::size_t kAhead = 4096;
  constexpr std::size_t kLine = 64;
  for (std::size_t at = kAhead; at < std::min(kAhead + size + kLine, rest.size()); at += kLine) {
    __builtin_prefetch(&rest[at]);
  }
}

/// Nearly all of a record's numbers have one or two bytes. It leaves the check of the end to the caller, which the
/// padding allows.
[[gnu::always_inline]] inline std::int64_t take_varint(const char*& at) {
  constexpr std::size_t kLongest = 10;
  std::uint64_t zigzag = static_cast<std::uint8_t>(*at++);
  if (zigzag >= 0x80) {
    const std::uint64_t second = static_cast<std::uint8_t>(*at++);
    if (second >= 0x80) [[unlikely]] {
      WireReader in({at - 2, kLongest});
      const std::int64_t number = in.varint();
      at = in.rest().data();
      return number;
    }
    zigzag += (second << 7) - 0x80;
  }
  return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
}

/// Fills the part in place, because a copy of an optional that was just built stalls the processor.
[[gnu::always_inline]] inline void take_part(const char*& at, const char* end, std::optional<std::string_view>& part) {
  const std::int64_t size = take_varint(at);
  if (std::max<std::int64_t>(size, 0) > end - at) throw_corrupt("a length reaches past the end of its data");
  if (size < 0) return part.reset();
  part.emplace(at, size);
  at += size;
}

/// Gives the offset and the timestamp as they are written, relative to the batch's.
[[gnu::always_inline]] inline void take_record(std::string_view& bytes, Record& record) {
  const char* at = bytes.begin();
  const std::int64_t size = take_varint(at);
  if (size <= 0 || size > bytes.end() - at) throw_corrupt("a length reaches past the end of its data");
  const char* const end = at + size;
  ++at;  // unused attributes
  record.timestamp = take_varint(at);
  record.offset = take_varint(at);
  take_part(at, end, record.key);
  take_part(at, end, record.value);
  record.encoded_headers = {at, end};
  bytes = {end, bytes.end()};
}

}  // namespace

LogWalker::LogWalker(std::size_t max_batch_bytes, bool check_crcs, Needs needs)
    : decompressor_(max_batch_bytes), check_crcs_(check_crcs), needs_(std::move(needs)) {
  gathered_.resize(kGatheredBytes);
}

std::int64_t LogWalker::open(FetchReply reply, OffsetRange wanted) {
  wanted_ = wanted;
  batches_ = {};
  batch_ = {.offsets = wanted};
  records_left_ = 0;
  aborting_producers_.clear();
  upcoming_aborts_ = std::move(reply.aborted);
  std::ranges::sort(upcoming_aborts_, std::greater{}, &AbortedTransaction::first_offset);

  std::int64_t end = 0;
  std::string_view rest = reply.batches;
  while (const auto batch = Batch::take(rest)) {
    if (batch->offsets.begin < end) throw_corrupt("its batches are out of order");
    end = batch->offsets.end;
    const OffsetRange part{std::max(batch->offsets.begin, wanted.begin), std::min(end, wanted.end)};
    offsets_held_ += std::max<std::int64_t>(part.size() - (batch->offsets.size() - batch->record_count), 0);
    if (batch->payload.size() < kTinyBatchBytes) prefetch_ahead(rest, batch->covered_by_crc.size());
  }
  batches_ = reply.batches;
  return std::max(end, wanted.begin);
}

std::size_t LogWalker::next(std::span<Record> records) {
  if (records_left_ == 0) gathered_.clear();
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < records.size(); bytes += batch_.payload.size()) {
    if (count > 0 && (!is_gathered_ || bytes >= kGatheredBytes)) break;
    if (records_left_ == 0 && !open_next_batch()) break;
    count += from_header_ ? count_records(records.subspan(count)) : read_records(records.subspan(count));
  }
  return count;
}

bool LogWalker::open_next_batch() {
  while (const auto batch = Batch::take(batches_)) {
    if (batch->offsets.begin >= wanted_.end) break;
    batch_ = *batch;
    if (check_crcs_ && !batch_.crc_matches()) throw_corrupt("its CRC does not match");
    if (is_aborted() || batch_.record_count == 0) continue;
    if (batch_.control) {
      read_marker();
      continue;
    }
    if (batch_.record_count > batch_.offsets.size()) throw_corrupt("it counts more records than offsets");
    const bool all_wanted = batch_.offsets.begin >= wanted_.begin && batch_.offsets.end <= wanted_.end;
    const bool gapless = batch_.record_count == batch_.offsets.size();
    from_header_ =
        needs_.detail != Needs::Detail::Whole && (gapless || (all_wanted && needs_.detail == Needs::Detail::Count));
    if (!from_header_) {
      records_ = decompressor_.decompress(batch_.codec, batch_.payload);
      if (all_wanted && needs_.may_match && !needs_.may_match(records_)) {
        passed_over_ += batch_.record_count;
        continue;
      }
    }
    gather_if_small();
    records_left_ = batch_.record_count;
    least_delta_ = 0;
    return true;
  }
  batches_ = {};
  return false;
}

void LogWalker::gather_if_small() {
  is_gathered_ = from_header_ || batch_.codec == Codec::None;
  const std::size_t used = gathered_.size();
  if (is_gathered_ || records_.size() > std::min(kSmallBatchBytes, kGatheredBytes - used)) return;
  gathered_.append(records_);
  records_ = gathered_.view().substr(used);
  is_gathered_ = true;
}

bool LogWalker::is_aborted() {
  while (!upcoming_aborts_.empty() && upcoming_aborts_.back().first_offset < batch_.offsets.end) {
    aborting_producers_.insert(upcoming_aborts_.back().producer_id);
    upcoming_aborts_.pop_back();
  }
  return batch_.transactional && !batch_.control && aborting_producers_.contains(batch_.producer_id);
}

void LogWalker::read_marker() {
  std::string_view bytes = decompressor_.decompress(batch_.codec, batch_.payload);
  Record marker;
  take_record(bytes, marker);
  WireReader key(marker.key.value_or(""));
  key.fixed<std::int16_t>();  // version
  if (key.fixed<std::int16_t>() == kAbortMarker) aborting_producers_.erase(batch_.producer_id);
}

std::size_t LogWalker::read_records(std::span<Record> records) {
  // Copies can stay in registers while records are written.
  const Batch batch = batch_;
  const OffsetRange wanted = wanted_;
  std::string_view bytes = records_;
  std::int64_t least_delta = least_delta_;
  std::int32_t left = records_left_;
  std::size_t count = 0;
  while (left > 0 && count < records.size()) {
    Record& record = records[count];
    take_record(bytes, record);
    if (--left == 0 && !bytes.empty()) throw_corrupt("it holds more records than it counts");
    if (record.offset < least_delta || record.offset >= batch.offsets.end - batch.offsets.begin) {
      throw_corrupt("its records are out of order");
    }
    least_delta = record.offset + 1;
    record.offset += batch.offsets.begin;
    const auto time = static_cast<std::uint64_t>(batch.first_timestamp) + static_cast<std::uint64_t>(record.timestamp);
    record.timestamp = batch.stamped_by_broker ? batch.max_timestamp : static_cast<std::int64_t>(time);
    record.stamped_by_broker = batch.stamped_by_broker;
    record.leader_epoch = batch.leader_epoch;
    if (record.offset >= wanted.end) {
      left = 0;
    } else if (record.offset >= wanted.begin) {
      ++count;
    }
  }
  records_ = bytes;
  least_delta_ = least_delta;
  records_left_ = left;
  return count;
}

std::size_t LogWalker::count_records(std::span<Record> records) {
  const std::int64_t first = std::max(batch_.offsets.end - records_left_, wanted_.begin);
  const std::int64_t end = std::min(batch_.offsets.end, wanted_.end);
  const std::int64_t count = std::clamp<std::int64_t>(end - first, 0, std::ssize(records));
  for (std::int64_t index = 0; index < count; ++index) records[index].offset = first + index;
  records_left_ = first + count < end ? static_cast<std::int32_t>(batch_.offsets.end - first - count) : 0;
  return count;
}

}  // namespace dipper::kafka
