#pragma once

#include <atomic>
#include <chrono>
#include <map>

#include "engine/names.h"
#include "tables/policy/access.h"

namespace dipper::tables {

/// Decides what one statement's user may see of each table: its columns, masks and row filter. The `require` methods
/// throw Denied.
class Policies {
 public:
  explicit Policies(const CatalogScope& scope) : scope_(scope) {}

  /// The policy for a query that reads the table. `fields` are all the columns that the query can name. Null if nothing
  /// can be hidden. Only the Binder calls this.
  std::shared_ptr<const engine::TablePolicy> policy_for(const catalog::Table& table, const std::vector<Field>& fields,
                                                        engine::Definer* definer);
  /// A policy that has only these rules.
  engine::TablePolicy policy_with(const catalog::Table& table, const std::vector<security::Rule>& rules,
                                  const std::string& viewer);

  /// Removes the columns that the user may not read.
  void keep_readable(const catalog::Table& table, std::vector<Field>& columns);
  /// Whether some column or row of the table is hidden from the user.
  bool is_restricted(const catalog::Table& table);
  /// Whether a row filter or one of Dipper's own masks covers the user. The table's columns are not looked up.
  bool has_rules(const catalog::Table& table);
  bool has_ranger_rules(const catalog::Table& table);

  /// For a statement that shows or changes columns other than through a query. An empty `only` means every column.
  void require_unmasked(const catalog::Table& table, const std::vector<catalog::Column>& only = {});
  /// For a topic without DDL, which would show everything that the tables over the topic hide.
  void require_unmasked_topic(const std::string& topic);
  /// Requires the right to share every table that the statement has read, as a view does. Returns the tables' ids.
  std::vector<std::int64_t> require_sharing();
  /// For a view that reads a path, which only an administrator's view may do.
  void borrow_path(const std::string& path, engine::Definer& definer);
  /// Throws Denied if a table that the statement reads has since lost a grant or gained a mask. Checks once a second.
  void check_again();

  /// Call this before each query runs. It writes the audit trail, and throws Storage if that fails.
  void begin_reading();
  /// How often the statement has named a table that is partly hidden from its user. Thread-safe.
  [[nodiscard]] int restrictions() const { return restrictions_; }
  /// The error itself, or a vaguer error if the message could quote a hidden value.
  [[nodiscard]] Error concealed(const Error& error) const;

 private:
  using Clock = std::chrono::steady_clock;

  /// What was decided about a table when the statement named it.
  struct Reading {
    security::Object object;
    std::vector<security::Authorizer::Column> columns;
    std::vector<security::Decision> decisions;
    std::vector<security::Rule> rules;
  };

  void require_unmasked_topic(const std::string& topic, const Identity& person);
  void borrow(const catalog::Table& table, std::span<const security::Authorizer::Column> columns,
              engine::Definer& definer);

  const CatalogScope& scope_;
  std::map<std::pair<Identity, std::string>, Reading> readings_;
  Clock::time_point last_check_ = Clock::now();
  /// The tables that the statement's own text names.
  std::vector<catalog::Table> tables_read_;
  std::atomic<int> restrictions_ = 0;
  bool has_begun_reading_ = false;
};

/// Whether a column holds the raw bytes of other columns, and so would show what their masks hide.
bool is_raw_column(std::string_view name);

}  // namespace dipper::tables
