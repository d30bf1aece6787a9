#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/cancellation.h"
#include "common/config/properties.h"
#include "common/error.h"
#include "kafka/cluster.h"
#include "scan/snapshot.h"
#include "scan/table.h"

namespace dipper::scan {

/// The work that a statement's scans have done.
struct Counters {
  /// Records walked within the splits, whether or not they became rows.
  std::atomic<std::uint64_t> records_read = 0;
  /// In the splits of the scans that have begun.
  std::atomic<std::uint64_t> offsets_planned = 0;
  std::atomic<std::uint64_t> splits_planned = 0;
  std::atomic<std::uint64_t> bytes_fetched = 0;
  /// Those that have been begun, and those of them that have been read to their end.
  std::atomic<std::uint64_t> splits = 0;
  std::atomic<std::uint64_t> splits_done = 0;
  std::atomic<std::uint64_t> bad_records = 0;
  std::atomic<bool> read_directly = false;
  std::atomic<bool> read_by_librdkafka = false;

  void note_reader(std::string_view name) { (name == "direct" ? read_directly : read_by_librdkafka) = true; }
};

/// What all the scans of one statement share. The pool and the cancellation must outlive it. Thread-safe.
class Context {
 public:
  Context(kafka::ClusterPool& clusters, const Cancellation& cancellation, NoticeSink notice)
      : clusters_(clusters), cancellation_(cancellation), notice_(std::move(notice)) {}

  [[nodiscard]] const Cancellation& cancellation() const { return cancellation_; }
  /// Gives each notice only once.
  void notice(const std::string& text);
  Counters& counters() { return counters_; }

  /// Has each partition read by one thread, so that its records come in order. Set it before the scans start.
  void keep_order() { keeps_order_ = true; }
  [[nodiscard]] bool keeps_order() const { return keeps_order_; }

  /// Has the scans wait for a cluster that is away, however long. Set it before they start.
  void wait_for_clusters() { waits_for_clusters_ = true; }
  /// Whether to try again a step that failed so on the table's cluster. If so, it tells the user.
  bool waits_out(const Error& error, const Table& table);

  std::shared_ptr<kafka::Cluster> cluster(const Table& table) { return clusters_.get(table.client(), notice_); }
  /// Taken at the first call for a topic, so that all of a statement's scans of it agree.
  const Snapshot& snapshot(const Table& table);

  /// Adds to the offsets that the index in a folder has spared the statement.
  void count_skipped(const std::string& folder, std::int64_t offsets);
  [[nodiscard]] std::map<std::string, std::int64_t> skipped();

 private:
  using TopicKey = std::tuple<std::string, std::string, kafka::Isolation, Properties>;

  kafka::ClusterPool& clusters_;
  const Cancellation& cancellation_;
  NoticeSink notice_;
  Counters counters_;
  bool keeps_order_ = false;
  bool waits_for_clusters_ = false;
  std::mutex mutex_;
  std::map<TopicKey, Snapshot> snapshots_;
  std::map<std::string, std::int64_t> skipped_;
  std::set<std::string> noticed_;
};

}  // namespace dipper::scan
