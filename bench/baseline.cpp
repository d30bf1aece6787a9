// The best program that a user could write on librdkafka for SELECT group, sum(number) ... GROUP BY group:
// bench_baseline BROKERS TOPIC PARTITIONS THREADS GROUP NUMBER [NAME=VALUE ...]
// GROUP and NUMBER are paths such as after.status. It is fastest if they stand in the records in that order.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <future>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "client.h"
#include "common/buffer.h"
#include "common/strings/text.h"

namespace {

using Sums = std::unordered_map<std::string, std::optional<std::int64_t>>;
using Found = simdjson::simdjson_result<simdjson::ondemand::value>;
using Keys = std::span<const std::string_view>;

Found descend(Found value, Keys keys) {
  for (const std::string_view key : keys) value = value.find_field(key);
  return value;
}

/// Goes straight to a record's two fields, and stops.
class Query {
 public:
  Query(std::string_view group, std::string_view number)
      : group_(dipper::split(group, '.')),
        number_(dipper::split(number, '.')),
        shared_(std::ranges::mismatch(group_, number_).in1 - group_.begin()) {}

  void add(simdjson::ondemand::document& record, Sums& sums) const {
    simdjson::ondemand::object parent;
    std::string_view group = "NULL";
    if (descend(record.get_value(), Keys(group_).first(shared_)).get(parent) != simdjson::SUCCESS) {
      sums[std::string(group)];
      return;
    }
    const auto field = [&](Keys path) { return descend(parent[path[shared_]], path.subspan(shared_ + 1)); };
    if (field(group_).get(group) != simdjson::SUCCESS) group = "NULL";
    std::optional<std::int64_t>& sum = sums[std::string(group)];
    if (std::int64_t number = 0; field(number_).get(number) == simdjson::SUCCESS) sum = sum.value_or(0) + number;
  }

 private:
  std::vector<std::string_view> group_;
  std::vector<std::string_view> number_;
  /// How many keys lead to the object that holds both.
  std::size_t shared_;
};

/// Reads one partition to the end that it has now.
void read_partition(rd_kafka_t* consumer, rd_kafka_topic_t* topic, int partition, const Query& query, Sums& sums) {
  std::int64_t next = 0;
  std::int64_t end = 0;
  if (rd_kafka_query_watermark_offsets(consumer, rd_kafka_topic_name(topic), partition, &next, &end, 10'000) != 0) {
    throw std::runtime_error("cannot find the offsets");
  }
  rd_kafka_consume_start(topic, partition, next);

  simdjson::ondemand::parser parser;
  dipper::Buffer padded;
  std::vector<rd_kafka_message_t*> batch(1000);
  while (next < end) {
    const auto count =
        rd_kafka_consume_batch(topic, partition, 100, batch.data(), std::min<std::size_t>(batch.size(), end - next));
    for (rd_kafka_message_t* message : std::span(batch).first(count)) {
      if (message->err != 0) throw std::runtime_error(rd_kafka_message_errstr(message));
      padded.assign({static_cast<const char*>(message->payload), message->len});
      simdjson::ondemand::document record = parser.iterate(padded.view(), padded.size() + dipper::kReadPadding);
      query.add(record, sums);
      next = message->offset + 1;
      rd_kafka_message_destroy(message);
    }
  }
  rd_kafka_consume_stop(topic, partition);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int partitions = std::stoi(arguments.at(2));
  const int threads = std::stoi(arguments.at(3));
  std::map<std::string, std::string> settings{{"bootstrap.servers", arguments.at(0)},
                                              {"fetch.queue.backoff.ms", "1"},
                                              {"fetch.wait.max.ms", "5"},
                                              {"queued.min.messages", "20000"}};
  for (const std::string& pair : std::span(arguments).subspan(6)) {
    settings[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  const Query query(arguments.at(4), arguments.at(5));
  const auto read_share = [&](int first) {
    const auto consumer = dipper::bench::make_client(RD_KAFKA_CONSUMER, settings);
    const dipper::bench::Topic topic(rd_kafka_topic_new(consumer.get(), arguments.at(1).c_str(), nullptr));
    Sums sums;
    for (int partition = first; partition < partitions; partition += threads) {
      read_partition(consumer.get(), topic.get(), partition, query, sums);
    }
    return sums;
  };
  std::vector<std::future<Sums>> shares(threads);
  for (int thread = 0; thread < threads; ++thread) shares[thread] = std::async(std::launch::async, read_share, thread);
  Sums total;
  for (std::future<Sums>& share : shares) {
    for (const auto& [group, sum] : share.get()) {
      std::optional<std::int64_t>& whole = total[group];
      if (sum) whole = whole.value_or(0) + *sum;
    }
  }
  for (const auto& [group, sum] : total) fmt::print("{}\t{}\n", group, sum ? std::to_string(*sum) : "NULL");
}
