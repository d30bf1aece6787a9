#include <boost/crc.hpp>
#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include "common/buffer.h"
#include "common/strings/text.h"
#include "kafka/log_walker.h"
#include "kafka/wire.h"
#include "support.h"

namespace dipper::kafka {
namespace {

constexpr std::int16_t kVersion = 4;
constexpr std::int32_t kRecordsPerBatch = 5;

std::string gzip(std::string bytes) {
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

std::string compress(Codec codec, const std::string& bytes) {
  std::string packed(bytes.size() + 1000, '\0');
  if (codec == Codec::Snappy) snappy::Compress(bytes.data(), bytes.size(), &packed);
  if (codec == Codec::Lz4) {
    packed.resize(LZ4F_compressFrame(packed.data(), packed.size(), bytes.data(), bytes.size(), nullptr));
  }
  if (codec == Codec::Zstd) packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  if (codec == Codec::Gzip) packed = gzip(bytes);
  return codec == Codec::None ? bytes : packed;
}

std::string encoded_records(std::string_view value = "a value, a value, a value") {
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

std::string encoded_batch(std::int64_t offset, Codec codec, const std::string& records) {
  WireWriter body;
  body.fixed(static_cast<std::int16_t>(codec));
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

std::string encoded_reply(const std::string& batches) {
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

/// The offsets that a reply holds. They must ascend, whatever its bytes.
std::vector<std::int64_t> walk(const std::string& reply, bool check_crcs = true, std::int16_t version = kVersion) {
  Buffer bytes;
  bytes.assign(reply);
  LogWalker walker(1 << 20, check_crcs);
  walker.open(parse_fetch(bytes.view(), 0, version, 0), {0, 100});
  std::vector<std::int64_t> offsets;
  std::array<Record, 3> records;
  while (const std::size_t count = walker.next(records)) {
    for (const Record& record : std::span(records).first(count)) {
      EXPECT_TRUE(record.offset < 100 && (offsets.empty() || record.offset > offsets.back()));
      EXPECT_LE(record.headers().size(), record.encoded_headers.size());
      offsets.push_back(record.offset);
    }
  }
  return offsets;
}

TEST(Fetch, CutOffLastBatchIsLeftForTheNextFetch) {
  const std::string first = encoded_batch(0, Codec::Lz4, encoded_records());
  const std::string second = encoded_batch(5, Codec::None, encoded_records());
  for (std::size_t size = 0; size < second.size(); ++size) {
    EXPECT_EQ(walk(encoded_reply(first + second.substr(0, size))).size(), 5);
  }
  EXPECT_EQ(walk(encoded_reply(first + second)).size(), 10);
}

TEST(Fetch, SmallBatchesAreGivenTogetherAndKeepTheirBytes) {
  constexpr std::int64_t kBatches = 2000;
  std::string batches;
  for (std::int64_t batch = 0; batch < kBatches; ++batch) {
    // Every 97th is too large to be held beside others.
    const std::string value = std::to_string(batch) + std::string(batch % 97 == 0 ? 5000 : 20, '.');
    batches += encoded_batch(batch * kRecordsPerBatch, static_cast<Codec>(batch % 5), encoded_records(value));
  }
  Buffer bytes;
  bytes.assign(encoded_reply(batches));
  LogWalker walker(1 << 20, /*check_crcs=*/true);
  walker.open(parse_fetch(bytes.view(), 0, kVersion, 0), {0, kBatches * kRecordsPerBatch});
  std::vector<Record> records(333);
  std::int64_t offset = 0;
  int calls = 0;
  for (; const std::size_t count = walker.next(records); ++calls) {
    for (const Record& record : std::span(records).first(count)) {
      ASSERT_EQ(record.offset, offset);
      ASSERT_EQ(trim_end(*record.value, "."), std::to_string(offset++ / kRecordsPerBatch));
    }
  }
  EXPECT_EQ(offset, kBatches * kRecordsPerBatch);
  EXPECT_LT(calls, kBatches / 10);
}

TEST(Fetch, MutatedRepliesGiveRecordsOrAnError) {
  const std::string records = encoded_records();
  test::Mutator mutator({records});
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    const auto codec = static_cast<Codec>(round % 5);
    const bool inside = round % 2 == 0;
    const std::string reply = encoded_reply(encoded_batch(0, codec, inside ? mutator.mutate(records) : records) +
                                            encoded_batch(5, codec, records));
    try {
      walk(inside ? reply : mutator.mutate(reply), /*check_crcs=*/false,
           round % 50 == 1 ? kNewestFetchVersion : kVersion);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 5'000);
}

TEST(Fetch, MutatedLayoutsGiveAnAnswerOrAnError) {
  using namespace std::string_literals;
  const std::string head = "\0\0\0\7\0\0\0\0\0"s;
  const std::string broker = "\2\0\0\0\5\2h\0\0\0\x63\0\0\0\0\0\0\5"s;
  const std::string partition = "\2\0\0\0\0\0\3\0\0\0\5\0\0\0\0\2\0\0\0\5\1\1\0"s;
  const std::string metadata = head + broker + "\2\0\0\2t"s + std::string(16, 'i') + '\0' + partition;
  const std::string offsets = head + "\2\2t\2\0\0\0\3"s + std::string(17, '\0') + "\x09\0\0\0\0\0"s;
  const PartitionInfo found = parse_metadata(metadata, 7).value_or(TopicInfo()).partitions.at(0);
  EXPECT_EQ(found.leader.value_or(Broker()).address.to_string(), "h:99");
  EXPECT_EQ(parse_list_offsets(offsets, 7).at(found.id), 9);

  test::Mutator mutator({metadata, offsets});
  for (int round = 0; round < 10'000; ++round) {
    try {
      parse_metadata(mutator.mutate(metadata), 7);
      parse_list_offsets(mutator.mutate(offsets), 7);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::CorruptReply);
    }
  }
}

}  // namespace
}  // namespace dipper::kafka
