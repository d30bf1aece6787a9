#pragma once

#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/files/orc/decoder.h"
#include "engine/files/orc/file.h"
#include "engine/files/orc/inflated_stripe.h"
#include "engine/files/orc/pruning.h"
#include "engine/files/orc/row_index.h"

namespace dipper::engine::duck::orcfile {

/// A file as one scan reads it. The arguments must outlive it. Thread-safe.
struct ScannedFile {
  /// Throws Error.
  ScannedFile(const SplitRequest& of, const lake::DataFile& data);

  /// Whether the statistics leave it open that the stripe has a row that passes the filters. Throws Malformed.
  [[nodiscard]] bool may_pass(std::size_t stripe) const;

  const SplitRequest& request;
  const lake::DataFile& file;
  OpenFile open;
  bool is_julian;
  std::vector<Match> matches;
  Pruner pruner;
  /// The ids of the columns to decode, each with all that lies below it.
  std::list<std::uint64_t> leaves;
  /// The scale at which Hive 0.11's decimals are read.
  int open_scale = 0;
  /// An estimate of the memory that a row takes once it is decoded.
  std::uint64_t row_bytes = 1;
  bool is_ruled_out = false;
  std::vector<std::string> stripe_statistics;
};

/// Reads the row groups of a stripe that may pass the filters. The file must outlive it. Calls throw Error, Malformed
/// and the library's exceptions. Not thread-safe.
class StripeReader {
 public:
  /// Takes the row groups from `first` up to `end`, where the stripe has `group_count` of them.
  StripeReader(const ScannedFile& file, const Stripe& stripe, std::uint64_t first, std::uint64_t end);

  static std::uint64_t group_count(const Tail& tail, const Stripe& stripe);

  /// As in SplitReader.
  std::size_t fill(std::span<duckdb::Vector* const> targets);
  [[nodiscard]] std::uint64_t first_row() const { return stripe_.first_row + batch_start_; }

 private:
  void announce_streams();
  /// Moves on to the next run of row groups that may pass. False if there is none.
  bool start_run();
  [[nodiscard]] bool may_pass(std::uint64_t group);
  void start_decoding(bool is_only_run);
  void start_rows(const orc::Reader& reader);
  void move_to(std::uint64_t row);
  void read_batch(std::uint64_t rows);

  const ScannedFile& file_;
  const Tail& tail_;
  const Stripe& stripe_;
  std::uint64_t stride_;
  std::uint64_t group_;
  std::uint64_t end_group_;
  /// The rows of the stripe that the current run has left.
  std::uint64_t row_ = 0;
  std::uint64_t end_row_ = 0;
  std::uint64_t batch_start_ = 0;
  std::uint64_t batch_rows_;

  // A query that needs no stored column leaves the members below empty.
  ReadAhead bytes_;
  StripeFooter footer_;
  BoundedPool pool_;
  std::unique_ptr<orc::Reader> reader_;
  std::optional<RowIndex> index_;
  std::optional<InflatedStripe> inflated_;
  std::unique_ptr<orc::RowReader> rows_;
  std::unique_ptr<orc::ColumnVectorBatch> batch_;
  /// The row that the library reads next.
  std::uint64_t library_row_ = 0;

  Decoding decoding_;
  std::vector<ColumnDecoder> decoders_;
};

}  // namespace dipper::engine::duck::orcfile
