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

/// The tokens, without a final `;`. A lexical error, which the parser will report, becomes a last End token.
std::vector<hiveql::Token> tokens_of(std::string_view text, hiveql::Quoting quoting);

/// A statement that has begun.
struct Begun {
  /// Null for a PostgreSQL command, which has already finished.
  std::shared_ptr<session::Job> job;
  /// The command's name, without a count. Empty if there was no statement.
  std::string tag;
  /// The name of the prepared statement to forget, or `all`.
  std::optional<std::string> deallocated;
};

/// Dispatches statements. PostgreSQL's transaction and setting commands run here, queries on PostgreSQL's catalog go to
/// `CatalogQuery`, and the rest run as HiveQL. Calls throw Error. Not thread-safe.
class Statements {
 public:
  /// The session must outlive this object.
  explicit Statements(session::Session& session) : session_(session), parameters_(session) {}

  /// Returns when the statement has ended, or its rows can be fetched.
  Begun begin(const std::string& text, std::vector<hiveql::Parameter> values);
  /// The columns that the statement would give. Changes nothing.
  std::vector<Field> describe(const std::string& text, std::vector<hiveql::Parameter> values);

  Parameters& parameters() { return parameters_; }
  [[nodiscard]] bool is_in_transaction() const { return transaction_.has_value(); }

 private:
  class Words;

  /// Writes cannot be rolled back, so a transaction only counts the statements that have written.
  struct Transaction {
    bool is_read_only = false;
    std::uint64_t writes = 0;
    std::map<std::string, std::uint64_t> savepoints;
  };

  std::optional<std::string> steer_transaction(Words words);
  void roll_back(Words words);
  bool set_parameter(Words words);
  /// Null if the statement is HiveQL.
  std::shared_ptr<session::Job> own_query(const std::string& text, const std::vector<hiveql::Token>& tokens,
                                          const std::vector<hiveql::Parameter>& values);

  session::Session& session_;
  Parameters parameters_;
  std::optional<Transaction> transaction_;
};

}  // namespace dipper::server::postgres
