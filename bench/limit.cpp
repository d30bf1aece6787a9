// What any query on a topic's values must do, and no more: it fetches, checks and decompresses the batches, walks their
// records, and prints how many there are. bench_limit BROKERS TOPIC THREADS
#include <fmt/format.h>

#include <atomic>
#include <future>
#include <string>
#include <vector>

#include "kafka/reader.h"
#include "scan/snapshot.h"

int main(int argc, char** argv) try {
  using namespace dipper;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const Cancellation never;
  kafka::ClusterPool clusters;
  const auto cluster = clusters.get(
      kafka::ClientConfig::for_consumer({{"kafka.bootstrap.servers", arguments.at(0)}}, ignore_notice), ignore_notice);
  const scan::Snapshot snapshot = scan::Snapshot::take(*cluster, arguments.at(1), never, ignore_notice);
  std::atomic<std::size_t> next = 0;
  const auto read_partitions = [&] {
    const std::unique_ptr<kafka::Reader> reader = kafka::make_reader({cluster, snapshot.info, &never});
    std::vector<kafka::Record> records(2048);
    std::size_t total = 0;
    for (std::size_t index = next++; index < snapshot.logs.size(); index = next++) {
      reader->start(snapshot.logs[index]);
      while (const std::size_t count = kafka::read_waiting(*reader, records, never)) total += count;
    }
    return total;
  };
  std::vector<std::future<std::size_t>> shares(std::stoi(arguments.at(2)));
  for (auto& share : shares) share = std::async(std::launch::async, read_partitions);
  std::size_t total = 0;
  for (auto& share : shares) total += share.get();
  fmt::print("{}\n", total);
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
