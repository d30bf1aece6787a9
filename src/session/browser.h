#pragma once

#include <string>
#include <vector>

#include "common/cancellation.h"
#include "common/type.h"
#include "session/user.h"

namespace dipper::session {

class State;

/// The definitions that a user may see, for the catalogs of client protocols. Lists are in order. Calls throw Error.
class Browser {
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
  };
  struct Column {
    std::string name;
    Type type;
    std::string comment;
  };

  /// A listing of more topics leaves out their columns, since each costs a sample.
  static constexpr int kMaxSampled = 20;

  explicit Browser(State& state) : state_(state) {}

  [[nodiscard]] const User& user() const;
  [[nodiscard]] const std::string& current_database() const;
  [[nodiscard]] const Cancellation& cancellation() const;

  std::vector<std::string> databases();
  std::vector<Table> tables(const std::string& database);
  /// Those that `*` gives. A table that cannot be read now gets a notice and has none, so that it hides no other.
  std::vector<Column> columns(const Table& table);
  std::vector<std::string> functions();

 private:
  State& state_;
};

}  // namespace dipper::session
