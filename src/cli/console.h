#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "cli/options.h"
#include "session/session.h"

namespace dipper::cli {

/// Writes rows to standard output, and counters and times to standard error.
class Console final : public session::Output {
 public:
  explicit Console(OutputOptions options) : options_(options) {}

  Spool* begin_query() override;
  std::uint64_t write(execution::Result& result) override;
  void finish(const execution::Result& result, const execution::Stats& stats) override;
  OutputOptions& options() { return options_; }
  /// Shows progress on a terminal, once a statement has run for a moment. Thread-safe.
  void show(const execution::Progress& progress) const;

 private:
  /// Throws unless standard output can take a result in a binary layout.
  void check_binary() const;
  std::uint64_t write_binary(execution::Result& result);

  OutputOptions options_;
  /// Holds a query's Parquet until the query has succeeded.
  std::optional<Spool> parquet_;
  bool has_written_binary_ = false;
  /// Whether the query follows a topic, and so has no end to measure progress against.
  std::atomic<bool> is_following_ = false;
};

void print_notice(const std::string& text);
/// Prints the text with the time in front.
void print_log(const std::string& text);
/// Prints the message, the error's place in a script if there is one, and the hint.
void print_error(const Error& error);

}  // namespace dipper::cli
