#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/os/descriptor.h"
#include "session/session.h"

namespace dipper::cli {

/// Wakes a line editor that waits for a key. Thread-safe.
class Doorbell {
 public:
  Doorbell();

  /// Makes the editor discard the current line.
  void interrupt();
  void announce_resize();

 private:
  friend class LineEditor;

  Descriptor event_;
  std::atomic<bool> interrupted_ = false;
};

/// Reads lines of UTF-8 from the terminal, with editing, completion and a persistent history. Not thread-safe.
class LineEditor {
 public:
  using Complete = std::function<session::Session::Completions(std::string_view line, std::size_t cursor)>;
  /// Thrown by `read` after the doorbell's `interrupt`.
  struct Interrupted {};

  /// The doorbell must outlive the editor.
  LineEditor(std::filesystem::path history_file, Complete complete, Doorbell& doorbell);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  /// Reads a line, with its line ending. A recalled entry may have several lines. Empty at the end of input.
  std::optional<std::string> read(std::string prompt);
  /// Adds to the history, after whatever other shells have added.
  void remember(const std::string& entry);
  /// The history's entries, oldest first.
  [[nodiscard]] std::vector<std::string> entries() const;

 private:
  struct Library;

  int next_character(wchar_t& character);
  unsigned char on_tab();

  std::filesystem::path history_file_;
  Complete complete_;
  Doorbell& doorbell_;
  std::string prompt_;
  bool interrupted_ = false;
  std::unique_ptr<Library> library_;
};

}  // namespace dipper::cli
