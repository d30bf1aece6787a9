#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>

#include "cli/console.h"
#include "cli/line_editor.h"
#include "session/session.h"

namespace dipper::cli {

/// The interactive shell. Reads statements and commands from a terminal, and continues after an error.
class Dialogue {
 public:
  /// The session and the console must outlive the dialogue.
  Dialogue(session::Session& session, Console& console, const std::filesystem::path& home);

  /// Returns when the user quits. Throws OutputClosed.
  void run();

  // Any thread may call `interrupt` and `announce_resize`.
  /// Cancels the running statement, or discards the statement that is being typed.
  void interrupt();
  void announce_resize() { doorbell_.announce_resize(); }

 private:
  std::optional<std::string> read_entry();
  /// Returns false if the entry ends the dialogue.
  bool run_entry(const std::string& entry);
  session::Session::Completions complete(std::string_view line, std::size_t cursor);

  session::Session& session_;
  Console& console_;
  Doorbell doorbell_;
  LineEditor editor_;
  /// The lines so far of an unfinished statement.
  std::string entry_;
  std::atomic<bool> is_reading_ = false;
};

}  // namespace dipper::cli
