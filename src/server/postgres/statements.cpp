#include "server/postgres/statements.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/strings/text.h"
#include "hiveql/limits.h"
#include "server/postgres/catalog.h"

namespace dipper::server::postgres {

using hiveql::Token;

/// The tokens that are left of a command.
class Statements::Words {
 public:
  explicit Words(std::span<const Token> tokens) : rest_(tokens) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] bool is_last() const { return rest_.size() == 1; }
  std::string take() { return empty() ? "" : std::exchange(rest_, rest_.subspan(1))[0].text; }

  /// The first of the phrases, which have `|` between them, that comes next.
  bool accept(std::string_view phrases) {
    return std::ranges::any_of(split(phrases, '|'), [&](std::string_view phrase) {
      const std::vector<std::string_view> words = split(phrase, ' ');
      const auto is_word = [](std::string_view word, const Token& token) {
        return token.text == word && (token.kind == Token::Kind::Word || token.kind == Token::Kind::Symbol);
      };
      if (words.size() > rest_.size() || !std::ranges::equal(words, rest_.first(words.size()), is_word)) return false;
      rest_ = rest_.subspan(words.size());
      return true;
    });
  }

  /// What a list of a transaction's modes says about writing.
  std::optional<bool> take_read_only() {
    std::optional<bool> is_read_only;
    while (!empty()) {
      if (accept("read only")) {
        is_read_only = true;
      } else if (accept("read write")) {
        is_read_only = false;
      } else if (!accept(
                     ",|isolation level|read committed|read uncommitted|repeatable read|serializable|not|deferrable")) {
        throw Error(ErrorCode::Syntax, fmt::format("{} is no mode of a transaction", excerpt(rest_[0].text)),
                    rest_[0].position);
      }
    }
    return is_read_only;
  }

 private:
  std::span<const Token> rest_;
};

namespace {

std::string command_tag(const std::vector<Token>& tokens) {
  const std::string first = upper(tokens.empty() ? "" : tokens[0].text);
  if (first != "CREATE" && first != "DROP" && first != "ALTER") {
    return first == "WITH" || first == "FROM" ? "INSERT" : first;
  }
  const auto object = std::ranges::find_if(tokens.begin() + 1, tokens.end(), [](const Token& token) {
    return token.text != "external" && token.text != "temporary" && token.text != "or" && token.text != "replace";
  });
  return object == tokens.end() ? first : first + " " + upper(object->text);
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text, hiveql::Quoting quoting) {
  std::vector<Token> tokens;
  if (text.size() > hiveql::kMaxStatementBytes) throw hiveql::statement_too_long();
  try {
    hiveql::Lexer lexer(text, quoting);
    for (Token token = lexer.next(); token.kind != Token::Kind::End; token = lexer.next()) {
      tokens.push_back(std::move(token));
    }
  } catch (const Error& error) {
    tokens.push_back({Token::Kind::End, "", error.position().value_or(Position())});
  }
  while (!tokens.empty() && tokens.back().kind == Token::Kind::Symbol && tokens.back().text == ";") tokens.pop_back();
  return tokens;
}

Begun Statements::begin(const std::string& text, std::vector<hiveql::Parameter> values) {
  const std::vector<Token> tokens = tokens_of(text, parameters_.quoting());
  if (tokens.empty()) return {};
  if (std::optional<std::string> tag = steer_transaction(Words(tokens))) return {.tag = std::move(*tag)};
  if (set_parameter(Words(tokens))) return {.tag = command_tag(tokens)};
  if (Words words(tokens); words.accept("deallocate prepare|deallocate") && words.is_last()) {
    const std::string name = words.take();
    return {nullptr, name == "all" ? "DEALLOCATE ALL" : "DEALLOCATE", name};
  }
  std::shared_ptr<session::Job> job = own_query(text, tokens, values);
  if (!job) {
    const bool is_read_only = transaction_ ? transaction_->is_read_only : parameters_.is_read_only();
    job = session_.prepare({text, {parameters_.quoting(), std::move(values)}, {}, is_read_only});
  }
  job->run();
  if (transaction_ && job->status().has_written) ++transaction_->writes;
  return {job, job->result().columns.empty() ? command_tag(tokens) : "SELECT"};
}

std::vector<Field> Statements::describe(const std::string& text, std::vector<hiveql::Parameter> values) {
  const std::vector<Token> tokens = tokens_of(text, parameters_.quoting());
  if (const std::shared_ptr<session::Job> job = own_query(text, tokens, values)) {
    job->run();
    job->close();
    return job->result().columns;
  }
  Words words(tokens);
  if (words.empty() || words.accept("begin|start|commit|end|rollback|abort|savepoint|release|deallocate")) return {};
  if (words.accept("set session|set") &&
      (words.accept("time zone|transaction|characteristics") || Parameters::is_known(words.take()))) {
    return {};
  }
  return session_.describe({text, {parameters_.quoting(), std::move(values)}}).columns;
}

std::shared_ptr<session::Job> Statements::own_query(const std::string& text, const std::vector<Token>& tokens,
                                                    const std::vector<hiveql::Parameter>& values) {
  if (std::optional<CatalogQuery> query = CatalogQuery::recognise(text, tokens, values)) {
    return session_.browse(text, [query = std::move(*query), all = parameters_.all()](session::Browser& browser) {
      return query.answer(browser, all);
    });
  }
  Words words(tokens);
  if (!words.accept("show")) return nullptr;
  std::string name = words.accept("time zone") ? "timezone" : "";
  if (name.empty()) name = words.accept("transaction isolation level") ? "transaction_isolation" : words.take();
  if (!words.empty() || !Parameters::is_known(name)) return nullptr;
  return session_.browse(text, [name, value = parameters_.all().at(lower(name))](session::Browser& /*browser*/) {
    return execution::line_result(name, {value});
  });
}

std::optional<std::string> Statements::steer_transaction(Words words) {
  constexpr std::size_t kMaxSavepoints = 1000;
  if (words.accept("begin work|begin transaction|begin|start transaction")) {
    const bool is_read_only = words.take_read_only().value_or(parameters_.is_read_only());
    if (!transaction_) transaction_ = Transaction{is_read_only};
    return "BEGIN";
  }
  if (words.accept("set transaction")) {
    const std::optional<bool> is_read_only = words.take_read_only();
    if (transaction_ && is_read_only) transaction_->is_read_only = *is_read_only;
    return "SET";
  }
  if (words.accept("commit|end")) {
    transaction_.reset();
    return "COMMIT";
  }
  if (words.accept("rollback work|rollback transaction|rollback|abort")) {
    roll_back(words);
    return "ROLLBACK";
  }
  const bool adds = words.accept("savepoint");
  if (!adds && !words.accept("release savepoint|release")) return std::nullopt;
  if (!transaction_) {
    throw Error(ErrorCode::InvalidArgument, "a savepoint needs a transaction", Hint{"write BEGIN first"});
  }
  if (!adds) {
    transaction_->savepoints.erase(words.take());
  } else if (transaction_->savepoints.size() < kMaxSavepoints) {
    transaction_->savepoints[words.take()] = transaction_->writes;
  }
  return adds ? "SAVEPOINT" : "RELEASE";
}

void Statements::roll_back(Words words) {
  if (!transaction_) return;
  std::uint64_t writes = transaction_->writes;
  if (words.accept("to savepoint|to")) {
    const auto found = transaction_->savepoints.find(words.take());
    if (found != transaction_->savepoints.end()) writes -= found->second;
  } else {
    transaction_.reset();
  }
  if (writes == 0) return;
  throw Error(ErrorCode::Unsupported,
              fmt::format("ROLLBACK cannot undo the {} statement{} that wrote", writes, writes == 1 ? "" : "s"),
              Hint{"each statement commits as it ends, so what it wrote stays"});
}

bool Statements::set_parameter(Words words) {
  if (words.accept("set session characteristics as transaction")) {
    if (const std::optional<bool> is_read_only = words.take_read_only()) {
      parameters_.set("default_transaction_read_only", *is_read_only ? "on" : "off");
    }
    return true;
  }
  const bool resets = words.accept("reset");
  if (!resets && !words.accept("set session|set")) return false;
  const bool is_zone = words.accept("time zone");
  const std::string name = is_zone ? "timezone" : words.take();
  if (!Parameters::is_known(name) || (resets ? !words.empty() : !is_zone && !words.accept("=|to"))) return false;
  const bool is_default = resets || words.accept("default|local");
  std::string value;
  while (!words.empty()) value += words.take();
  parameters_.set(name, is_default ? std::nullopt : std::optional(value));
  return true;
}

}  // namespace dipper::server::postgres
