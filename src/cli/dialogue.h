#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>

#include "cli/console.h"
#include "cli/line_editor.h"
#include "session/session.h"

namespace dipper::cli {

/// Takes statements and commands from a person at a terminal, and outlives their errors.
class Dialogue {
 public:
  /// The session and the console must outlive it.
  Dialogue(session::Session& session, Console& console, const std::filesystem::path& home);

  /// Returns when the person leaves. Throws OutputClosed.
  void run();

  // Any thread may call these.
  /// Cancels the running statement, or gives up the one that is being typed.
  void interrupt();
  void announce_resize() { doorbell_.announce_resize(); }

 private:
  std::optional<std::string> read_entry();
  /// False if it ends the dialogue.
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
