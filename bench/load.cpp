// Fills a topic with the benchmark's records: bench_load BROKERS TOPIC PARTITIONS RECORDS CODEC BATCH SHAPE [keyed]
// BATCH is the most records in a batch, and SHAPE a name from shapes.cpp. `keyed` adds a key and a trace header.
#include <fmt/format.h>

#include <random>
#include <string>
#include <vector>

#include "client.h"
#include "shapes.h"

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
  const dipper::bench::Generator make_value = dipper::bench::generator_of(arguments.at(6));
  const bool is_keyed = arguments.size() > 7;
  std::mt19937_64 random(records);
  for (std::int64_t index = 0; index < records; ++index) {
    std::string value = make_value(random, index);
    const std::string key = fmt::format(R"({{"id":{}}})", index);
    rd_kafka_headers_t* headers = nullptr;  // The producer frees them once it has taken the record.
    if (is_keyed) {
      headers = rd_kafka_headers_new(1);
      const std::string trace = fmt::format("00-{:016x}{:016x}-{:016x}-01", random(), random(), random());
      rd_kafka_header_add(headers, "traceparent", -1, trace.c_str(), -1);
    }
    const auto produce = [&] {
      return rd_kafka_producev(producer.get(), RD_KAFKA_VTYPE_RKT, topic.get(), RD_KAFKA_VTYPE_PARTITION,
                               static_cast<std::int32_t>(index % partitions), RD_KAFKA_VTYPE_MSGFLAGS,
                               RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, is_keyed ? key.c_str() : nullptr,
                               is_keyed ? key.size() : 0, RD_KAFKA_VTYPE_VALUE, value.data(), value.size(),
                               RD_KAFKA_VTYPE_HEADERS, headers, RD_KAFKA_VTYPE_END);
    };
    while (const rd_kafka_resp_err_t error = produce()) {
      if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) return 1;
      rd_kafka_poll(producer.get(), 5);
    }
  }
  return rd_kafka_flush(producer.get(), 600'000) == RD_KAFKA_RESP_ERR_NO_ERROR ? 0 : 1;
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
