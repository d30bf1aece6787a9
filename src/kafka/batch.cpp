#include "kafka/batch.h"

#include <isa-l/crc.h>

#include <limits>

#include "common/strings/text.h"
#include "kafka/wire.h"

namespace dipper::kafka {
namespace {

constexpr std::size_t kOffsetAndLengthBytes = 12;
constexpr std::int8_t kMagic = 2;

constexpr unsigned kCodecBits = 0x07;
constexpr unsigned kLogAppendTimeBit = 0x08;
constexpr unsigned kTransactionalBit = 0x10;
constexpr unsigned kControlBit = 0x20;

}  // namespace

std::optional<Batch> Batch::take(std::string_view& bytes) {
  if (bytes.size() < kOffsetAndLengthBytes) return std::nullopt;
  WireReader log(bytes);
  const auto base_offset = log.fixed<std::int64_t>();
  const auto length = log.fixed<std::int32_t>();
  if (length < 0) throw_corrupt("a batch has a negative length");
  if (std::ssize(log.rest()) < length) return std::nullopt;
  WireReader in(log.take(length));
  bytes = log.rest();

  const auto leader_epoch = in.fixed<std::int32_t>();
  const auto magic = in.fixed<std::int8_t>();
  if (magic == 0 || magic == 1) {
    throw Error(ErrorCode::Unsupported, "the direct reader cannot read records from before Kafka 0.11",
                Hint{"SET dipper.kafka.reader=auto"});
  }
  if (magic != kMagic) throw_corrupt("a batch has an unknown format");

  Batch batch;
  batch.leader_epoch = leader_epoch;
  batch.crc = in.fixed<std::uint32_t>();
  batch.covered_by_crc = in.rest();
  const auto attributes = in.fixed<std::uint16_t>();
  batch.codec = static_cast<Codec>(attributes & kCodecBits);
  batch.stamped_by_broker = (attributes & kLogAppendTimeBit) != 0;
  batch.transactional = (attributes & kTransactionalBit) != 0;
  batch.control = (attributes & kControlBit) != 0;
  const std::int64_t last_delta = in.fixed<std::int32_t>();
  if (base_offset < 0 || last_delta < 0 || base_offset >= std::numeric_limits<std::int64_t>::max() - last_delta) {
    throw_corrupt("a batch has impossible offsets");
  }
  batch.offsets = {base_offset, base_offset + last_delta + 1};
  batch.first_timestamp = in.fixed<std::int64_t>();
  batch.max_timestamp = in.fixed<std::int64_t>();
  batch.producer_id = in.fixed<std::int64_t>();
  in.fixed<std::int16_t>();  // producer epoch
  in.fixed<std::int32_t>();  // first sequence number
  batch.record_count = in.fixed<std::int32_t>();
  if (batch.record_count < 0) throw_corrupt("a batch has a negative record count");
  batch.payload = in.rest();
  return batch;
}

bool Batch::crc_matches() const {
  auto* const bytes = const_cast<unsigned char*>(unsigned_data(covered_by_crc));
  return ~crc32_iscsi(bytes, static_cast<int>(covered_by_crc.size()), UINT32_MAX) == crc;
}

}  // namespace dipper::kafka
