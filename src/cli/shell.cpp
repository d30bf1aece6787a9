#include "cli/shell.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <iostream>
#include <mutex>
#include <sstream>

#include "cli/console.h"
#include "cli/options.h"
#include "session/chores.h"
#include "session/session.h"

namespace dipper::cli {
namespace {

using namespace std::chrono_literals;

std::string user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(geteuid());
}

/// Runs the statements on one thread, and lets another cancel them.
class Shell {
 public:
  explicit Shell(Options options)
      : options_(std::move(options)),
        interactive_(!options_.runs_pipes && options_.statements.empty() && !options_.file &&
                     isatty(STDIN_FILENO) != 0),
        console_(options_.output, interactive_) {}

  /// Otherwise it may be waiting for input, or for a reader of its output.
  [[nodiscard]] bool heeds_cancel() const { return interactive_ || options_.runs_pipes; }

  int run() {
    int status_on_error = kStatementFailed;
    try {
      session::Service service(options_.service, print_notice);
      session::Session session(service, user_name(), print_notice);
      const std::unique_ptr<Shell, void (*)(Shell*)> attached(attach(&session),
                                                              [](Shell* shell) { shell->attach(nullptr); });
      status_on_error = kWrongCall;
      for (const auto& [key, value] : options_.settings) session.set(key, value);
      if (options_.database) session.use(*options_.database);
      const auto file = options_.file ? session::open_script(*options_.file) : nullptr;
      status_on_error = kStatementFailed;
      options_.runs_pipes ? session::run_chores(service, user_name(), options_.settings, print_log, stop_.get_token())
                          : run_scripts(session, file.get());
    } catch (const OutputClosed&) {
      return 0;
    } catch (const Error& error) {
      print_error(error);
      return error.code() == ErrorCode::Cancelled ? kInterrupted : status_on_error;
    } catch (const std::exception& error) {
      print_error({ErrorCode::Internal, std::string("an unexpected fault stopped the statement: ") + error.what(),
                   Hint{"please report it, with the statement"}});
      return kStatementFailed;
    }
    return 0;
  }

  void cancel() {
    stop_.request_stop();
    const std::scoped_lock lock(mutex_);
    if (session_ != nullptr) session_->cancel();
  }

 private:
  Shell* attach(session::Session* session) {
    const std::scoped_lock lock(mutex_);
    session_ = session;
    return this;
  }

  void run_scripts(session::Session& session, std::istream* file) {
    if (file != nullptr) return session.run(*file, options_.file.value_or(""), console_);
    for (const std::string& statements : options_.statements) {
      std::istringstream script(statements);
      session.run(script, "", console_);
    }
    for (bool more = options_.statements.empty(); more;) {
      try {
        console_.prompt();
        session.run(std::cin, "", console_);
        more = false;
      } catch (const Error& error) {
        if (!interactive_) throw;
        print_error(error);
      }
    }
  }

  Options options_;
  bool interactive_;
  Console console_;
  std::stop_source stop_;
  std::mutex mutex_;
  session::Session* session_ = nullptr;
};

}  // namespace

int run(int argc, const char* const* argv) {
  std::variant<Options, int> parsed = parse_options(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  std::ios::sync_with_stdio(false);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));

  // Every thread blocks these, and this one waits for them: a request to stop, or the shell's own signal that it is
  // done.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGUSR1);
  if (std::get<Options>(parsed).runs_pipes) sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  session::use_large_stacks();

  Shell shell(std::get<Options>(std::move(parsed)));
  std::future<int> status = std::async(std::launch::async, [&shell, waiter = pthread_self()] {
    const int result = shell.run();
    pthread_kill(waiter, SIGUSR1);
    return result;
  });
  for (int received = 0; sigwait(&signals, &received) == 0 && received != SIGUSR1;) {
    shell.cancel();
    if (!shell.heeds_cancel() && status.wait_for(700ms) == std::future_status::timeout) _exit(kInterrupted);
  }
  return status.get();
}

}  // namespace dipper::cli
