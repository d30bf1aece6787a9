#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hiveql/lexer.h"
#include "server/postgres/parameters.h"
#include "session/session.h"

namespace dipper::server::postgres {

/// Without a last `;`. If the text has a mistake, which is for the parser to report, an End stands in its place.
std::vector<hiveql::Token> tokens_of(std::string_view text, hiveql::Quoting quoting);

/// A statement that has begun.
struct Begun {
  /// Null for one of PostgreSQL's own commands, which is done.
  std::shared_ptr<session::Job> job;
  /// The command's name, without a count. Empty if there was no statement.
  std::string tag;
  /// The prepared statement to forget, which is `all` for all.
  std::optional<std::string> deallocated;
};

/// Sends each statement where it belongs: PostgreSQL's commands for transactions and settings are done here, queries on
/// its catalog go to that, and the rest are HiveQL. Calls throw Error. Not thread-safe.
class Statements {
 public:
  /// The session must outlive it.
  explicit Statements(session::Session& session) : session_(session), parameters_(session) {}

  /// Returns when it has ended, or its rows can be fetched.
  Begun begin(const std::string& text, std::vector<hiveql::Parameter> values);
  /// Changes nothing.
  std::vector<Field> describe(const std::string& text, std::vector<hiveql::Parameter> values);

  Parameters& parameters() { return parameters_; }
  [[nodiscard]] bool is_in_transaction() const { return transaction_.has_value(); }

 private:
  class Words;

  /// Nothing is undone, so it only counts the statements that have written.
  struct Transaction {
    bool is_read_only = false;
    std::uint64_t writes = 0;
    std::map<std::string, std::uint64_t> savepoints;
  };

  std::optional<std::string> steer_transaction(Words words);
  void roll_back(Words words);
  bool set_parameter(Words words);
  /// Null if it is HiveQL.
  std::shared_ptr<session::Job> own_query(const std::string& text, const std::vector<hiveql::Token>& tokens,
                                          const std::vector<hiveql::Parameter>& values);

  session::Session& session_;
  Parameters parameters_;
  std::optional<Transaction> transaction_;
};

}  // namespace dipper::server::postgres
