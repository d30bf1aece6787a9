#pragma once

#include <string>

#include "cli/options.h"
#include "session/session.h"

namespace dipper::cli {

/// Thrown when whatever read standard output has gone.
struct OutputClosed {};

/// Writes rows to standard output, and counters and the prompt to standard error.
class Console final : public session::Output {
 public:
  Console(OutputOptions options, bool interactive) : options_(options), interactive_(interactive) {}

  std::uint64_t write(session::Result& result) override;
  void finish(const session::Result& result, const session::Stats& stats) override;
  /// Does nothing unless a person is typing.
  void prompt() const;

 private:
  OutputOptions options_;
  bool interactive_;
};

void print_notice(const std::string& text);
/// With the time in front.
void print_log(const std::string& text);
/// The message, its place in a script if it has one, and the hint.
void print_error(const Error& error);

}  // namespace dipper::cli
