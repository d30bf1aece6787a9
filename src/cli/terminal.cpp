#include "cli/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

#include "common/config/environment.h"
#include "common/error.h"

namespace dipper::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

/// A failure to write there has nowhere to be reported.
void put_error(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

class StatusLine {
 public:
  /// Clears the line, and keeps it away while it lives.
  class Pause {
   public:
    explicit Pause(StatusLine& line) : line_(line) {
      const std::scoped_lock lock(line_.mutex_);
      ++line_.pauses_;
      if (std::exchange(line_.is_shown_, false)) put_error(kClearLine);
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
      const std::scoped_lock lock(line_.mutex_);
      --line_.pauses_;
    }

   private:
    StatusLine& line_;
  };

  void show(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (pauses_ > 0) return;
    put_error(fmt::format("{}{}", kClearLine, text));
    is_shown_ = true;
  }

 private:
  std::mutex mutex_;
  int pauses_ = 0;
  bool is_shown_ = false;
};

StatusLine& status_line() {
  static StatusLine line;
  return line;
}

bool output_is_pipe() {
  struct stat status{};
  return fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

std::size_t terminal_width(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

bool is_screen(int descriptor) { return isatty(descriptor) != 0 && environment_variable("TERM") != "dumb"; }

std::string styled(int descriptor, Style style, std::string_view text) {
  if (!is_screen(descriptor) || !environment_variable("NO_COLOR").empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", fmt::underlying(style), text);
}

void write_output(std::string_view text) {
  if (text.empty()) return;
  // The program that reads a pipe may write to the screen from now on.
  static const auto kForGood = output_is_pipe() ? std::make_unique<StatusLine::Pause>(status_line()) : nullptr;
  const StatusLine::Pause pause(status_line());
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) throw OutputClosed();
  throw Error(ErrorCode::Storage, "cannot write the rows: " + std::generic_category().message(errno));
}

void write_error(std::string_view text) {
  const StatusLine::Pause pause(status_line());
  put_error(text);
}

void show_status(std::string_view line) { status_line().show(line); }

}  // namespace dipper::cli
