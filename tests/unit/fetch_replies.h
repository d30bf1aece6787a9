#pragma once

#include <boost/crc.hpp>
#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <cstdint>
#include <string>

#include "common/strings/text.h"
#include "kafka/compression.h"
#include "kafka/wire.h"

/// Replies to Fetch, as a broker writes them.
namespace dipper::kafka::replies {

inline constexpr std::int16_t kVersion = 4;
inline constexpr std::int32_t kRecordsPerBatch = 5;

inline std::string gzip(std::string bytes) {
  std::string packed(bytes.size() + 100, '\0');
  z_stream stream{.next_in = unsigned_data(bytes),
                  .avail_in = static_cast<uInt>(bytes.size()),
                  .next_out = unsigned_data(packed),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

inline std::string compress(Codec codec, const std::string& bytes) {
  std::string packed(bytes.size() + 1000, '\0');
  if (codec == Codec::Snappy) snappy::Compress(bytes.data(), bytes.size(), &packed);
  if (codec == Codec::Lz4) {
    packed.resize(LZ4F_compressFrame(packed.data(), packed.size(), bytes.data(), bytes.size(), nullptr));
  }
  if (codec == Codec::Zstd) packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  if (codec == Codec::Gzip) packed = gzip(bytes);
  return codec == Codec::None ? bytes : packed;
}

inline std::string encoded_records(std::string_view value = "a value, a value, a value") {
  WireWriter records;
  for (std::int32_t delta = 0; delta < kRecordsPerBatch; ++delta) {
    WireWriter record;
    record.fixed<std::int8_t>(0);
    record.varint(delta);
    record.varint(delta);
    record.varint_bytes("key");
    record.varint_bytes(value);
    record.varint(1);
    record.varint_bytes("header");
    record.varint_bytes(std::nullopt);
    records.varint_bytes(record.written());
  }
  return records.written();
}

/// `flags` are the attributes beside the codec.
inline std::string encoded_batch(std::int64_t offset, Codec codec, const std::string& records, std::int16_t flags = 0) {
  WireWriter body;
  body.fixed(static_cast<std::int16_t>(static_cast<int>(codec) | flags));
  body.fixed<std::int32_t>(kRecordsPerBatch - 1);
  body.raw(std::string(30, '\0'));  // The times, the producer and its sequence.
  body.fixed(kRecordsPerBatch);
  body.raw(compress(codec, records));
  WireWriter batch;
  batch.fixed(offset);
  batch.fixed(static_cast<std::int32_t>(body.written().size() + 9));
  batch.fixed<std::int32_t>(0);
  batch.fixed<std::int8_t>(2);
  batch.fixed<std::uint32_t>(
      boost::crc<32, 0x1EDC6F41, UINT32_MAX, UINT32_MAX, true, true>(body.written().data(), body.written().size()));
  batch.raw(body.written());
  return batch.written();
}

inline std::string encoded_reply(const std::string& batches) {
  WireWriter reply;
  reply.raw(std::string(8, '\0'));  // The correlation id and the throttle.
  reply.array_size(1);
  reply.string("topic");
  reply.array_size(1);
  reply.raw(std::string(22, '\0'));  // The partition, its error and its ends.
  reply.array_size(1);
  reply.fixed<std::int64_t>(7);
  reply.fixed<std::int64_t>(0);
  reply.fixed(static_cast<std::int32_t>(batches.size()));
  reply.raw(batches);
  return reply.written();
}

}  // namespace dipper::kafka::replies
