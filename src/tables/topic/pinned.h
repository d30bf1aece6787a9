#pragma once

#include <string>
#include <vector>

#include "engine/names.h"
#include "tables/scopes.h"

namespace dipper::tables {

/// The table that was once inferred for a topic without DDL. A pipe keeps it, so that no later sample changes how the
/// pipe reads a record. Calls throw Error.
struct PinnedTopic {
  /// Pins what the statement has inferred for the name so far. The name must include its database.
  static PinnedTopic of(const CatalogScope& scope, hiveql::TableName name);
  /// The topic is on the cluster, and behind the registry, that the settings name. docs/stored-formats.md has the text.
  static PinnedTopic parse(const CatalogScope& scope, const std::string& text);
  [[nodiscard]] std::string print() const;

  /// As `Resolver::require_readable`.
  [[nodiscard]] catalog::Table require_readable(const CatalogScope& scope, bool is_for_definer) const;
  void set_columns(const std::vector<Field>& columns);

  /// As the statement spelt it.
  hiveql::TableName name;
  catalog::Table table;
  engine::InferredColumns inferred;
  /// Whether the columns are the fields of Kafka Connect's `payload`.
  bool is_wrapped = false;
  /// Whether the topic had no values, so that even their format is unknown.
  bool is_blank = false;
};

}  // namespace dipper::tables
