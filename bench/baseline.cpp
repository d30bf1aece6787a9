// The best program that a user could write on librdkafka for SELECT country, sum(added) ... GROUP BY country:
// bench_baseline BROKERS TOPIC PARTITIONS THREADS [NAME=VALUE ...]
#include <fmt/format.h>
#include <simdjson.h>

#include <future>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "client.h"
#include "common/buffer.h"

namespace {

using Sums = std::unordered_map<std::string, std::int64_t>;

/// Reads one partition to the end that it has now.
void read_partition(rd_kafka_t* consumer, rd_kafka_topic_t* topic, int partition, Sums& sums) {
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
      std::int64_t& sum = sums[std::string(std::string_view(record["country"]))];
      sum += record["added"].get_int64();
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
  for (const std::string& pair : std::span(arguments).subspan(4)) {
    settings[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  const auto read_share = [&](int first) {
    const auto consumer = dipper::bench::make_client(RD_KAFKA_CONSUMER, settings);
    const dipper::bench::Topic topic(rd_kafka_topic_new(consumer.get(), arguments.at(1).c_str(), nullptr));
    Sums sums;
    for (int partition = first; partition < partitions; partition += threads) {
      read_partition(consumer.get(), topic.get(), partition, sums);
    }
    return sums;
  };
  std::vector<std::future<Sums>> shares(threads);
  for (int thread = 0; thread < threads; ++thread) shares[thread] = std::async(std::launch::async, read_share, thread);
  Sums total;
  for (std::future<Sums>& share : shares) {
    for (const auto& [country, sum] : share.get()) total[country] += sum;
  }
  for (const auto& [country, sum] : total) fmt::print("{}\t{}\n", country, sum);
}
