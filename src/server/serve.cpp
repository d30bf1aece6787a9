#include "server/serve.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/memory/heap.h"
#include "server/frontends.h"
#include "server/log.h"
#include "session/schedules.h"

namespace dipper::server {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Makes threads that start later leave SIGTERM and SIGINT to `await`.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  /// Waits a tenth of a second for one.
  [[nodiscard]] bool await() const {
    constexpr timespec kTick{.tv_nsec = 100'000'000};
    return sigtimedwait(&signals_, nullptr, &kTick) > 0;
  }

 private:
  sigset_t signals_{};
};

void allow_all_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void log_notice(const std::string& text) { log(Level::Warning, "notice", {{"text", text}}); }

void log_job(const session::Job& job, const session::Job::Status& status) {
  log(status.phase == session::Phase::Failed ? Level::Warning : Level::Info, "job",
      {{"id", job.id()},
       {"user", job.user().name},
       {"logged_in_user", job.user().real_name},
       {"state", session::phase_name(status.phase)},
       {"elapsed_ms", static_cast<std::uint64_t>(status.stats.elapsed_ms)},
       {"rows", status.stats.rows},
       {"records_read", status.stats.records_read},
       {"statement", job.statement()},
       {"error", status.error ? status.error->what() : ""},
       {"withheld", status.withheld}});
}

/// A catalog that fails for a while stops the schedules for that while only.
void keep_schedules(const std::stop_token& stop, session::Service& service, const execution::Settings& settings) {
  const auto report = [](const std::string& text) { log(Level::Info, "schedule", {{"text", text}}); };
  while (!stop.stop_requested()) {
    try {
      session::run_scheduled_tasks(service, settings, report, stop);
    } catch (const std::exception& failure) {
      log_notice(std::string("the schedules cannot be read: ") + failure.what());
      std::this_thread::sleep_for(1s);
    }
  }
}

}  // namespace

void serve(session::Service::Options options, const Properties& given) {
  const StopSignals signals;
  allow_all_descriptors();
  memory::tune_heap_for_server();
  const Properties settings = execution::server_settings(given);
  const Config config(settings, log_notice);
  Metrics metrics;
  session::Jobs::Options job_options = config.jobs;
  job_options.on_end = [&](const session::Job& job) {
    const session::Job::Status status = job.status();
    metrics.count_job(status);
    log_job(job, status);
  };
  options.server_settings = settings;
  session::Service service(options, log_notice, std::move(job_options));
  if (service.checks_grants() && config.logins.is_open()) {
    log_notice("rights are checked, but anyone may claim any name once admitted; set hive.server2.authentication");
  }
  {
    // This also settles what a killed server left.
    session::Session first(service, execution::User::of_process(), config.session_settings, log_notice);
    first.look("", [](session::Browser& /*browser*/) {});
    first.use(config.database);
  }
  session::Jobs& jobs = service.jobs();

  const ServerContext server{config, service, metrics};
  Frontends frontends(server);
  std::jthread scheduler(keep_schedules, std::ref(service), config.session_settings);
  const auto is_signalled = [&] {
    service.enforce_limits();
    frontends.enforce_timeouts();
    return signals.await();
  };
  log(Level::Info, "ready", {{"version", DIPPER_VERSION}, {"home", service.home().native()}});
  while (!is_signalled()) {
  }

  log(Level::Info, "draining", {{"jobs", jobs.under_way().size()}});
  frontends.begin_draining();
  jobs.close();
  scheduler.request_stop();
  // A client hears of its job's end only when it next asks.
  const Clock::time_point began = Clock::now();
  Clock::time_point end = began + 200ms;
  do {
    if (!jobs.under_way().empty()) end = Clock::now() + 1s;
  } while (Clock::now() < std::min(end, began + config.drain_timeout) && !is_signalled());
  for (const auto& job : jobs.under_way()) job->cancel({ErrorCode::Cancelled, "the server was stopped"});
  log(Level::Info, "stopping");
}

}  // namespace dipper::server
