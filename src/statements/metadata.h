#pragma once

#include <string>
#include <vector>

#include "common/cancellation.h"
#include "common/types/type.h"
#include "execution/user.h"
#include "kafka/record.h"
#include "tables/scopes.h"

namespace dipper::statements {

/// The definitions that a user may see, for the catalogs of client protocols. Lists are sorted. Calls throw Error.
class Metadata {
 public:
  struct Table {
    std::string database;
    std::string name;
    bool is_view = false;
    /// Whether the columns can be found only by sampling a topic.
    bool is_sampled = false;
    std::string comment;
    /// A view's query. Empty unless the user may select from the view.
    std::string query;
    bool is_topic = false;
  };
  struct Column {
    std::string name;
    Type type;
    std::string comment;
  };

  struct Details {
    Table table;
    std::vector<Column> columns;
    /// Whether part of the table is hidden from the user. The members below are then empty.
    bool is_restricted = false;
    std::string topic;
    std::vector<kafka::Split> logs;
    /// The partition names of a table of files.
    std::vector<std::string> partitions;
  };

  /// A listing with more sampled topics than this leaves out their columns, because each topic costs a sample.
  static constexpr int kMaxSampled = 20;

  explicit Metadata(const tables::ReadScope& scope) : scope_(scope) {}

  [[nodiscard]] const execution::User& user() const;
  [[nodiscard]] const std::string& current_database() const;
  [[nodiscard]] const Cancellation& cancellation() const;

  std::vector<std::string> databases();
  std::vector<Table> tables(const std::string& database);
  /// The columns that `*` gives. An unreadable table gives a notice and no columns, so that a listing can go on.
  std::vector<Column> columns(const Table& table);
  std::vector<std::string> functions();
  /// Needs the same rights as DESCRIBE. Offsets that cannot be fetched give a notice.
  Details details(const std::string& database, const std::string& name);

 private:
  const tables::ReadScope& scope_;
};

}  // namespace dipper::statements
