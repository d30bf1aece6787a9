// Fills a topic with the benchmark's records: bench_load BROKERS TOPIC PARTITIONS RECORDS CODEC BATCH SHAPE
// BATCH is the most records in a batch, and SHAPE is flat, shuffled or nested.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "client.h"
#include "common/text.h"

namespace {

std::string make_record(std::mt19937_64& random, std::int64_t index) {
  constexpr std::array kCountries{"PL", "US", "DE", "FR", "GB", "JP", "BR", "IN",
                                  "NO", "ES", "IT", "CA", "MX", "AU", "NL", "SE"};
  const auto below = [&](std::uint64_t limit) { return random() % limit; };
  const std::int64_t second = index / 120;
  return fmt::format(
      R"({{"event_id":"{:016x}","ts":"2026-12-{:02} {:02}:{:02}:{:02}","user_id":{},"user_name":"user_{}","page":"Article_{}",)"
      R"("channel":"#ch{}.wiki","comment":"edit {:06x} of section {}","is_robot":{},"country":"{}","added":{},"deleted":{},"delta":{}}})",
      random(), 1 + (second / 86400 % 28), second / 3600 % 24, second / 60 % 60, second % 60, below(1'000'000),
      below(1'000'000), below(100'000), below(50), below(1 << 24), below(40), below(10) == 0,
      kCountries.at(below(kCountries.size())), below(5000), below(500), static_cast<double>(below(4000)) / 4);
}

/// No value holds a comma.
std::string shuffled(const std::string& record, std::mt19937_64& random) {
  std::vector<std::string_view> fields = dipper::split(dipper::trim(record, "{}"), ',');
  std::ranges::shuffle(fields, random);
  return fmt::format("{{{}}}", fmt::join(fields, ","));
}

/// With about 10 KB of nested objects before its own fields.
std::string nested(const std::string& record, std::mt19937_64& random) {
  std::vector<std::string> items(100);
  for (std::string& item : items) {
    item =
        fmt::format(R"({{"sku":"{:012x}","count":{},"tags":["t{}","u{}"],"price":{{"amount":{}.5,"currency":"EUR"}}}})",
                    random() >> 16, random() % 100, random() % 1000, random() % 1000, random() % 1000);
  }
  return fmt::format(R"({{"order":{{"items":[{}]}},{})", fmt::join(items, ","), record.substr(1));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto producer = dipper::bench::make_client(RD_KAFKA_PRODUCER, {{"bootstrap.servers", arguments.at(0)},
                                                                       {"compression.type", arguments.at(4)},
                                                                       {"batch.size", "131072"},
                                                                       {"batch.num.messages", arguments.at(5)},
                                                                       {"linger.ms", "200"},
                                                                       {"enable.idempotence", "true"}});
  const dipper::bench::Topic topic(rd_kafka_topic_new(producer.get(), arguments.at(1).c_str(), nullptr));
  const int partitions = std::stoi(arguments.at(2));
  const std::int64_t records = std::stoll(arguments.at(3));
  std::mt19937_64 random(records);
  for (std::int64_t index = 0; index < records; ++index) {
    std::string value = make_record(random, index);
    if (arguments.at(6) == "shuffled") value = shuffled(value, random);
    if (arguments.at(6) == "nested") value = nested(value, random);
    while (rd_kafka_produce(topic.get(), static_cast<int>(index % partitions), RD_KAFKA_MSG_F_COPY, value.data(),
                            value.size(), nullptr, 0, nullptr) != 0) {
      if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL) return 1;
      rd_kafka_poll(producer.get(), 5);
    }
  }
  return rd_kafka_flush(producer.get(), 600'000) == RD_KAFKA_RESP_ERR_NO_ERROR ? 0 : 1;
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
