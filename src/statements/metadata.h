#pragma once

#include <string>
#include <vector>

#include "common/cancellation.h"
#include "common/types/type.h"
#include "execution/user.h"
#include "kafka/record.h"
#include "tables/scopes.h"

namespace dipper::statements {

/// The definitions that a user may see, for the catalogs of client protocols. Lists are in order. Calls throw Error.
class Metadata {
 public:
  struct Table {
    std::string database;
    std::string name;
    bool is_view = false;
    /// Whether only a sample of a topic can give its columns.
    bool is_sampled = false;
    std::string comment;
    /// A view's.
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
    /// Whether the user may not see all of it. The members below are then empty.
    bool is_restricted = false;
    std::string topic;
    std::vector<kafka::Split> logs;
    /// The names of the partitions of files.
    std::vector<std::string> partitions;
  };

  /// A listing of more topics leaves out their columns, since each costs a sample.
  static constexpr int kMaxSampled = 20;

  explicit Metadata(const tables::ReadScope& scope) : scope_(scope) {}

  [[nodiscard]] const execution::User& user() const;
  [[nodiscard]] const std::string& current_database() const;
  [[nodiscard]] const Cancellation& cancellation() const;

  std::vector<std::string> databases();
  std::vector<Table> tables(const std::string& database);
  /// Those that `*` gives. A table that cannot be read now gets a notice and has none, so that it hides no other.
  std::vector<Column> columns(const Table& table);
  std::vector<std::string> functions();
  /// It needs what DESCRIBE does. Offsets that cannot be had now get a notice.
  Details details(const std::string& database, const std::string& name);

 private:
  const tables::ReadScope& scope_;
};

}  // namespace dipper::statements
