#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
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

/// Counters of a statement's topic scans.
struct Counters {
  /// Records walked within the splits, whether or not they became rows.
  std::atomic<std::uint64_t> records_read = 0;
  /// The offsets in the splits of the scans that have begun.
  std::atomic<std::uint64_t> offsets_planned = 0;
  std::atomic<std::uint64_t> splits_planned = 0;
  std::atomic<std::uint64_t> bytes_fetched = 0;
  /// `splits` counts the splits begun, and `splits_done` counts the splits read to their end.
  std::atomic<std::uint64_t> splits = 0;
  std::atomic<std::uint64_t> splits_done = 0;
  std::atomic<std::uint64_t> bad_records = 0;
  std::atomic<bool> read_directly = false;
  std::atomic<bool> read_by_librdkafka = false;

  void note_reader(std::string_view name) { (name == "direct" ? read_directly : read_by_librdkafka) = true; }
};

/// The state that a statement's scans share. The pool and the cancellation must outlive the context. Thread-safe.
class Context {
 public:
  Context(kafka::ClusterPool& clusters, const Cancellation& cancellation, NoticeSink notice)
      : clusters_(clusters), cancellation_(cancellation), notice_(std::move(notice)) {}

  [[nodiscard]] const Cancellation& cancellation() const { return cancellation_; }
  /// Sends a notice to the user, unless the same text was already sent.
  void notice(const std::string& text);
  Counters& counters() { return counters_; }

  /// Makes one thread read each whole partition, so that its records come in order. Call before the scans start.
  void keep_order() { keeps_order_ = true; }
  [[nodiscard]] bool keeps_order() const { return keeps_order_; }

  /// Makes the scans wait without limit for an unreachable cluster. Call before the scans start.
  void wait_for_clusters() { waits_for_clusters_ = true; }
  /// Whether to retry a step that failed with `error` on the table's cluster. If so, also sends the user a notice.
  bool waits_out(const Error& error, const Table& table);

  std::shared_ptr<kafka::Cluster> cluster(const Table& table) { return clusters_.get(table.client(), notice_); }
  /// The snapshot is taken at the first call for a topic, so that all of a statement's scans of the topic agree.
  const Snapshot& snapshot(const Table& table);
  [[nodiscard]] bool has_snapshot(const Table& table);

  /// What a statement's threads know about whether a table's columns match its records. See ColumnMatch.
  struct MatchState {
    std::atomic<bool> is_settled = false;
    /// Held during a search, and guards the members below.
    std::mutex mutex;
    bool has_given_up = false;
    std::optional<Error> failure;
  };
  MatchState& match_state(const Table& table, Part part);
  /// Call only while no scan runs.
  void forget_matches();

  /// Adds to the count of offsets that the index in `folder` let the statement skip.
  void count_skipped(const std::string& folder, std::int64_t offsets);
  [[nodiscard]] std::map<std::string, std::int64_t> skipped();

 private:
  using TopicKey = std::tuple<std::string, std::string, kafka::Isolation, Properties>;
  static TopicKey key_of(const Table& table);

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
  std::map<std::pair<std::string, Part>, MatchState> matches_;
};

}  // namespace dipper::scan
