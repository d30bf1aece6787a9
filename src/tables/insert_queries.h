#pragma once

#include <optional>
#include <span>

#include "engine/translation.h"
#include "tables/scopes.h"

namespace dipper::tables {

/// The queries of one statement's INSERTs. Several INSERTs share a FROM clause, which is read only once.
class InsertQueries {
 public:
  InsertQueries(const ReadScope& scope, std::span<const hiveql::Insert> inserts);

  [[nodiscard]] std::span<const hiveql::Insert> inserts() const { return inserts_; }
  /// The columns that an INSERT's query gives.
  std::vector<Field> columns(const hiveql::Insert& insert);
  engine::Translation translate(const hiveql::Insert& insert, const engine::ColumnMapping& mapping);
  /// Call this after every INSERT is translated, and before any of them runs.
  void read_shared();

 private:
  engine::SharedRows* shared() { return shared_ ? &*shared_ : nullptr; }

  const ReadScope& scope_;
  std::span<const hiveql::Insert> inserts_;
  std::optional<engine::SharedRows> shared_;
};

/// The indexes of the columns that an INSERT lists, or the first `otherwise` indexes if it lists none. Throws
/// UnknownName.
std::vector<std::size_t> listed_columns(const hiveql::Insert& insert, const std::vector<Field>& columns,
                                        std::size_t otherwise);

}  // namespace dipper::tables
