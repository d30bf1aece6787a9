#include "cli/shell.h"

#include <unistd.h>

#include <csignal>
#include <future>
#include <iostream>
#include <mutex>
#include <sstream>

#include "cli/console.h"
#include "cli/dialogue.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "common/finally.h"
#include "net/bundle.h"
#include "session/backup.h"
#include "session/schedules.h"
#include "session/session.h"
#include "settings/server.h"
#include "tables/path/streams.h"

namespace dipper::cli {
namespace {

using namespace std::chrono_literals;
using Task = Options::Task;

/// Runs the statements on one thread, and lets another cancel them.
class Shell {
 public:
  explicit Shell(Options options)
      : options_(std::move(options)),
        interactive_(options_.task == Task::Statements && options_.statements.empty() && !options_.file &&
                     isatty(STDIN_FILENO) != 0),
        console_(options_.output) {
    console_.options().timing = interactive_;
    options_.service.stdin_has_script =
        options_.file ? tables::names_stdin(*options_.file) : options_.statements.empty();
  }

  /// Otherwise it may be waiting for input, or for a reader of its output.
  [[nodiscard]] bool heeds_cancel() const { return interactive_ || options_.task == Task::Pipes; }

  int run() {
    int status_on_error = kWrongCall;
    try {
      const execution::Settings settings(all_settings(options_, print_notice),
                                         execution::Settings::Secrets::OwnWithEnvironment);
      status_on_error = kStatementFailed;
      session::Service service(options_.service, print_notice);
      session::Session session(service, execution::User::of_process(), settings, print_notice);
      std::optional<Dialogue> dialogue;
      if (interactive_) dialogue.emplace(session, console_, service.home());
      attach(&service, &session, dialogue ? &*dialogue : nullptr);
      const Finally detach([&] { attach(nullptr, nullptr, nullptr); });
      status_on_error = kWrongCall;
      if (options_.database) session.use(*options_.database);
      const auto file = options_.file ? session::open_script(*options_.file) : nullptr;
      status_on_error = kStatementFailed;
      if (options_.task == Task::Pipes) {
        session::run_scheduled_tasks(service, settings, print_log, stop_.get_token());
      } else {
        dialogue ? dialogue->run() : run_scripts(session, file.get());
      }
    } catch (const OutputClosed&) {
      return 0;
    } catch (const Error& error) {
      print_error(error);
      return error.code() == ErrorCode::Cancelled ? kInterrupted : status_on_error;
    } catch (const std::exception& error) {
      print_error(session::as_error(error));
      return kStatementFailed;
    }
    return 0;
  }

  void cancel() {
    stop_.request_stop();
    const std::scoped_lock lock(mutex_);
    if (session_ != nullptr) dialogue_ != nullptr ? dialogue_->interrupt() : session_->cancel();
  }

  void announce_resize() {
    const std::scoped_lock lock(mutex_);
    if (dialogue_ != nullptr) dialogue_->announce_resize();
  }

  /// Call ten times a second.
  void tick(bool shows_progress) {
    const std::scoped_lock lock(mutex_);
    if (session_ == nullptr) return;
    service_->enforce_limits();
    if (shows_progress) console_.show(session_->progress());
  }

 private:
  void attach(session::Service* service, session::Session* session, Dialogue* dialogue) {
    const std::scoped_lock lock(mutex_);
    service_ = service;
    session_ = session;
    dialogue_ = dialogue;
  }

  void run_scripts(session::Session& session, std::istream* file) {
    if (file != nullptr) return session.run(*file, options_.file.value_or(""), console_);
    for (const std::string& statements : options_.statements) {
      std::istringstream script(statements);
      session.run(script, "", console_);
    }
    if (options_.statements.empty()) session.run(std::cin, "", console_);
  }

  Options options_;
  bool interactive_;
  Console console_;
  std::stop_source stop_;
  std::mutex mutex_;
  session::Service* service_ = nullptr;
  session::Session* session_ = nullptr;
  Dialogue* dialogue_ = nullptr;
};

int run_server(const Options& options, RunServer serve) try {
  Properties settings = all_settings(options, print_notice);
  if (options.database) settings[settings::kServerDatabase.key] = *options.database;
  serve(options.service, settings);
  return 0;
} catch (const Error& error) {
  print_error(error);
  return error.code() == ErrorCode::Storage ? kStatementFailed : kWrongCall;
}

int run_backup(const Options& options) try {
  session::back_up(options.service.home, options.backup_folder, print_notice);
  return 0;
} catch (const Error& error) {
  print_error(error);
  return error.code() == ErrorCode::InvalidArgument ? kWrongCall : kStatementFailed;
}

}  // namespace

int run(int argc, const char* const* argv, RunServer serve) {
  std::variant<Options, int> parsed = parse_options(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  std::ios::sync_with_stdio(false);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  session::prepare_process();
  if (!net::bundle_folder().empty()) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started.
    setenv("TERMINFO_DIRS", (net::bundle_folder() / "terminfo").c_str(), 1);
  }
  std::get<Options>(parsed).service.owns_process = true;
  const Task task = std::get<Options>(parsed).task;
  if (task == Task::Backup) return run_backup(std::get<Options>(parsed));
  if (task == Task::Serve) return run_server(std::get<Options>(parsed), serve);

  // Every thread blocks these, and this one waits for them: a request to stop, a resized window, or the shell's own
  // signal that it is done.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGWINCH);
  if (task == Task::Pipes) sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  Shell shell(std::get<Options>(std::move(parsed)));
  std::future<int> status = std::async(std::launch::async, [&shell, waiter = pthread_self()] {
    const int result = shell.run();
    pthread_kill(waiter, SIGUSR1);
    return result;
  });
  constexpr timespec kTick{.tv_nsec = 100'000'000};
  const bool shows_progress = is_screen(STDERR_FILENO);
  for (int received = 0; (received = sigtimedwait(&signals, nullptr, &kTick)) != SIGUSR1;) {
    if (received < 0) {
      shell.tick(shows_progress);
    } else if (received == SIGWINCH) {
      shell.announce_resize();
    } else {
      shell.cancel();
      if (!shell.heeds_cancel() && status.wait_for(700ms) == std::future_status::timeout) _exit(kInterrupted);
    }
  }
  return status.get();
}

}  // namespace dipper::cli
