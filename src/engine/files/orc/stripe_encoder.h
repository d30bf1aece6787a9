#pragma once

#include <memory>
#include <orc/Writer.hh>
#include <string>
#include <vector>

#include "engine/files/encoder.h"
#include "engine/files/orc/metadata.h"
#include "lake/layout.h"

namespace dipper::engine::duck::orcfile {

/// A stripe that any file of its table can take.
struct EncodedStripe final : duckdb::PreparedBatchData {
  std::string bytes;
  /// Its offset and first row are left to the file.
  Stripe sizes;
  /// A message for each column.
  std::vector<std::string> statistics;
};

/// The options that a table's properties give the library's writer, apart from Bloom filters. Throws InvalidArgument.
orc::WriterOptions writer_options(const Properties& properties);

/// Has the library write each group of rows as a file of one stripe, in memory, and takes the stripe from that. So
/// any number of threads can encode for one file. The layout must outlive it. Thread-safe.
class StripeEncoder {
 public:
  /// Throws Unsupported for a codec that the library cannot write.
  explicit StripeEncoder(const lake::Layout& layout);

  /// The tail of a file without rows.
  [[nodiscard]] const Tail& empty_tail() const { return tail_; }
  [[nodiscard]] duckdb::unique_ptr<EncodedStripe> encode(duckdb::ColumnDataCollection& rows) const;

 private:
  /// Adds the ids that the library gives the column and its parts to `own_ids_`.
  std::unique_ptr<orc::Type> library_type(const StoredColumn& column);
  /// A whole file. Empty if the rows need another time zone than the one that is so many hours behind UTC.
  [[nodiscard]] std::string write_in_zone(duckdb::ColumnDataCollection& rows, int hours_behind) const;
  void drop_spare_columns(const storage::Reader& file, const Tail& written, EncodedStripe& stripe) const;

  const lake::Layout& layout_;
  Tail tail_;
  orc::WriterOptions options_;
  /// The library gives a union's NULL a value of some alternative, which no reader expects. So each union gets a spare
  /// alternative for those, which is then dropped. This maps the library's ids to the file's, and spares to nothing.
  std::vector<std::optional<std::uint32_t>> own_ids_;
  std::unique_ptr<orc::Type> type_;
};

}  // namespace dipper::engine::duck::orcfile
