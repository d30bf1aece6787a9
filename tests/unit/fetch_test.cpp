#include "common/buffer.h"
#include "common/strings/text.h"
#include "fetch_replies.h"
#include "kafka/log_walker.h"
#include "support.h"

namespace dipper::kafka {
namespace {

using namespace replies;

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
  for (std::size_t count = 0; (count = walker.next(records)) > 0; ++calls) {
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
