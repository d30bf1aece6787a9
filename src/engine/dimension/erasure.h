#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/dimension/sql.h"
#include "engine/dimension/steps.h"

namespace dipper::engine::dimension {

/// The queries that make a table's hidden events forget what UPDATE and DELETE have changed, in the order in which
/// they run. Each key that they touch is noted with a sequence, up to which its events have no more effect.
class Erasure {
 public:
  using Rows = std::shared_ptr<const lake::Table>;

  /// Only the statement's type, keys and sequence count. Throws UnknownName.
  Erasure(const hiveql::ApplyChanges& apply, Type sequence_type, Rows rows);

  /// Those of the two hidden tables.
  [[nodiscard]] std::vector<Field> event_columns() const;
  [[nodiscard]] std::vector<Field> erased_columns() const;

  /// To hold as kSpans: each key with a row that the held changes touch, or with events but no row.
  [[nodiscard]] Translation spans(std::optional<std::int64_t> changes, const Rows& events) const;
  // These are held under the ids of their names, in the form that `summarise_changes` and `apply_changes` take.
  [[nodiscard]] Translation event_changes(const Rows& events) const;
  [[nodiscard]] Translation erased_changes(const Rows& erased) const;

 private:
  /// The keys as k0, k1 and so on, from these columns of a scan or of held changes.
  [[nodiscard]] std::string keys_from(std::size_t first, const Indexes& columns) const;

  int type_;
  Type sequence_type_;
  Rows rows_;
  std::vector<Field> columns_;
  Indexes keys_;
  /// Their names, as `keys_from` gives them.
  std::string key_names_;
  /// When a row began and ended, as far as its columns say.
  std::string since_ = null_of(sequence_type_).sql;
  std::string till_ = since_;
};

}  // namespace dipper::engine::dimension
