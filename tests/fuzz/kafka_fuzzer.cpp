// Three bytes that choose the version, the checks and the wanted offsets, then a reply to Fetch or only its batches.
#include <array>

#include "common/big_endian.h"
#include "common/buffer.h"
#include "kafka/log_walker.h"
#include "target.h"
#include "unit/fetch_replies.h"

namespace dipper::fuzz {
namespace {

using Detail = kafka::Needs::Detail;

/// The count of batches' records is untrusted, and a walk that reads only headers would give billions.
constexpr std::int64_t kMostOffsets = 2000;

std::vector<std::int64_t> offsets_in(const kafka::FetchReply& reply, kafka::OffsetRange wanted, Detail detail,
                                     bool check_crcs) {
  kafka::LogWalker walker(1 << 20, check_crcs, {.detail = detail});
  const std::int64_t next = walker.open(reply, wanted);
  std::vector<std::int64_t> offsets;
  std::array<kafka::Record, 3> records;
  while (const std::size_t count = walker.next(records)) {
    for (const kafka::Record& record : std::span(records).first(count)) {
      require(record.offset >= wanted.begin && record.offset < std::min(wanted.end, next), "a record is wanted");
      require(offsets.empty() || record.offset > offsets.back(), "offsets ascend");
      offsets.push_back(record.offset);
      if (detail != Detail::Whole) continue;
      // The copies let the sanitizer see every byte that a caller may read.
      Buffer copy;
      copy.assign(record.key.value_or(""));
      if (record.value) copy.append({record.value->begin(), record.value->size() + kReadPadding});
      for (const kafka::Header& header : record.headers()) {
        copy.append(header.key);
        copy.append(header.value.value_or(""));
      }
    }
  }
  return offsets;
}

void parse_batches(std::string_view input) {
  const auto version = static_cast<std::int16_t>(take_choice(input) % (kafka::kNewestFetchVersion + 1));
  const std::uint64_t choice = take_choice(input);
  const bool check_crcs = choice % 2 == 1;
  const auto begin = static_cast<std::int64_t>(choice / 2);
  const auto size = static_cast<std::int64_t>(take_choice(input));
  const kafka::OffsetRange wanted{begin, begin + (size > 0 ? size : kMostOffsets)};
  Buffer bytes;
  bytes.assign(input);
  std::fill_n(bytes.data() + bytes.size(), kReadPadding, '\x81');
  const kafka::FetchReply reply = version >= kafka::kOldestFetchVersion
                                      ? kafka::parse_fetch(bytes.view(), 0, version, 0)
                                      : kafka::FetchReply{.aborted = {{0, version}}, .batches = bytes.view()};
  std::vector<std::int64_t> offsets;
  try {
    offsets = offsets_in(reply, wanted, Detail::Whole, check_crcs);
  } catch (const Error&) {
    for (const Detail detail : {Detail::Offsets, Detail::Count}) offsets_in(reply, wanted, detail, check_crcs);
    throw;
  }
  // The range may end before the record that shows a batch's count to be wrong.
  if (size > 0 || (!offsets.empty() && offsets.back() >= kMostOffsets / 2)) return;
  const auto counted = offsets_in(reply, wanted, Detail::Count, check_crcs);
  require(counted.size() >= offsets.size(), "headers count every record");
}

std::vector<std::string> batch_seeds() {
  using namespace kafka::replies;
  using namespace std::string_literals;
  constexpr std::int16_t kTransactional = 0x10;
  constexpr std::int16_t kControl = 0x20;
  const std::string records = encoded_records();
  std::vector<std::string> seeds;
  for (int number = 0; number <= static_cast<int>(kafka::Codec::Zstd); ++number) {
    const auto codec = static_cast<kafka::Codec>(number);
    const std::string batches = encoded_batch(0, codec, records) + encoded_batch(7, codec, records);
    seeds.insert(seeds.end(), {"\0\0\0"s + batches, "\0\5\7"s + batches, "\4\0\0"s + encoded_reply(batches)});
  }
  const std::string abort_marker = "\x14\0\0\0\x08\0\0\0\0\0\0"s;
  seeds.push_back("\0\0\0"s + encoded_batch(0, kafka::Codec::None, records, kTransactional) +
                  encoded_batch(5, kafka::Codec::None, abort_marker, kTransactional | kControl) +
                  encoded_batch(10, kafka::Codec::None, records, kTransactional));
  const std::string block = compress(kafka::Codec::Snappy, records);
  const std::string framed = "\x82SNAPPY\0\0\0\0\1\0\0\0\1"s + big_endian(block.size(), 4) + block;
  seeds.push_back("\0\0\0"s + encoded_batch(0, kafka::Codec::None, framed, static_cast<int>(kafka::Codec::Snappy)));
  const std::string batch = encoded_batch(0, kafka::Codec::Lz4, records);
  kafka::WireWriter newest(/*flexible=*/true);
  newest.raw(std::string(15, '\0') + '\2' + std::string(16, 'i') + '\2' + std::string(30, '\0') + "\1\0\0\0\0"s);
  newest.string(batch);
  seeds.push_back("\x11\0\0"s + newest.written());
  return seeds;
}

const Target kKafka("kafka", batch_seeds, parse_batches);

}  // namespace
}  // namespace dipper::fuzz
