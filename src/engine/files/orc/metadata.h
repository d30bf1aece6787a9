#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/types/type.h"
#include "engine/files/orc/messages.h"
#include "storage/storage.h"

// The functions that read throw Malformed for a damaged file, and the errors of the storage.
namespace dipper::engine::duck::orcfile {

inline constexpr std::string_view kMagic = "ORC";

/// A column of a file, or a part of one. Ids count through the tree from the root's 0, parents first.
struct StoredColumn {
  /// Numbers the parts from `id` on, and leaves in `id` the next free one.
  static StoredColumn of(const Field& field, std::uint32_t& id);

  /// The type that holds the column's values. Hive 0.11's decimals, which have no precision, get Hive's (38, 10).
  [[nodiscard]] Type type() const;
  /// Calls `visit` with the column and everything below it, in the order of their ids.
  void for_each(const auto& visit) const {
    visit(*this);
    for (const StoredColumn& part : parts) part.for_each(visit);
  }

  std::uint32_t id = 0;
  orc::TypeKind kind = orc::STRUCT;
  /// Of a struct's field.
  std::string name;
  /// A decimal's digits, or the length of a CHAR or VARCHAR.
  int precision = 0;
  int scale = 0;
  bool is_encrypted = false;
  /// Spark stores a TIMESTAMP_NTZ as a BIGINT of microseconds.
  bool holds_micros = false;
  std::vector<StoredColumn> parts;
};

struct Stripe {
  [[nodiscard]] std::uint64_t footer_offset() const { return offset + index_bytes + data_bytes; }
  [[nodiscard]] std::uint64_t bytes() const { return index_bytes + data_bytes + footer_bytes; }

  std::uint64_t offset = 0;
  std::uint64_t index_bytes = 0;
  std::uint64_t data_bytes = 0;
  std::uint64_t footer_bytes = 0;
  std::uint64_t rows = 0;
  /// The number of rows in the stripes before this one.
  std::uint64_t first_row = 0;
};

/// What the end of a file says about the whole file.
struct Tail {
  static Tail read(const storage::Reader& file);
  /// The statistics of each stripe, as a message with one entry for each column. Empty if the file has none.
  [[nodiscard]] std::vector<std::string> read_stripe_statistics(const storage::Reader& file) const;

  /// The bytes that end a file with these stripes. Records the proleptic Gregorian calendar.
  [[nodiscard]] std::string bytes(const std::vector<std::string>& stripe_statistics) const;
  /// The library's form of the tail of a file that has only this stripe. It calls every timestamp an instant, so that
  /// the library leaves time zones alone.
  [[nodiscard]] std::string for_library(const Stripe& stripe) const;

  Packing packing;
  /// The format's major and minor version.
  std::vector<std::uint64_t> version;
  std::uint64_t writer = orc::ORC_JAVA_WRITER;
  /// Tells which of the writer's faults had been fixed.
  std::uint64_t writer_version = orc::WriterVersion_ORIGINAL;
  std::string software_version;
  /// Empty if the file names no calendar.
  std::optional<bool> is_proleptic;
  /// The rows of a row group, or 0 if the stripes have no index.
  std::uint64_t stride = 0;
  std::uint64_t rows = 0;
  StoredColumn root;
  std::uint32_t column_count = 0;
  std::vector<Stripe> stripes;
  /// A message for each column, or none.
  std::vector<std::string> statistics;
  std::uint64_t stripe_statistics_offset = 0;
  std::uint64_t stripe_statistics_bytes = 0;
};

struct Stream {
  std::uint64_t kind = 0;
  std::uint32_t column = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct StripeFooter {
  static StripeFooter read(const storage::Reader& file, const Tail& tail, const Stripe& stripe);
  [[nodiscard]] std::string message() const;

  /// Null if the stripe has no such stream.
  [[nodiscard]] const Stream* find(std::uint32_t column, orc::StreamKind kind) const;

  /// In the order in which they lie in the stripe.
  std::vector<Stream> streams;
  /// A message for each column.
  std::vector<std::string> encodings;
  /// The writer's time zone, if it recorded one.
  std::string zone;
};

std::string read_bytes(const storage::Reader& file, std::uint64_t offset, std::uint64_t size);

}  // namespace dipper::engine::duck::orcfile
