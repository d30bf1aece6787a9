#include "session/schedules.h"

#include <fmt/format.h>

#include <sstream>

#include "pipes/scheduler.h"
#include "session/session.h"
#include "settings/queries.h"
#include "settings/topics.h"

namespace dipper::session {
namespace {

class Report final : public Output {
 public:
  explicit Report(NoticeSink say) : say_(std::move(say)) {}

  std::uint64_t write(Result& result) override {
    const formats::RowsView counts = result.rows->next().value();
    for (std::size_t index = 0; index < counts.columns.size(); ++index) {
      counts_ += fmt::format("{} {}, ", counts.columns[index].integer(0), result.columns[index].name);
    }
    return 1;
  }

  void finish(const Result& /*result*/, const Stats& stats) override {
    if (stats.records_read == 0) return;
    say_(fmt::format("{} records read, {}{:.0f} ms", stats.records_read,
                     counts_.empty() ? fmt::format("{} rows written, ", stats.rows) : counts_, stats.elapsed_ms));
  }

 private:
  NoticeSink say_;
  std::string counts_;
};

}  // namespace

void run_scheduled_tasks(Service& service, const Settings& settings, const NoticeSink& log,
                         const std::stop_token& stop) {
  const auto run = [&](const pipes::ScheduledTask& scheduled, const std::stop_token& stop_run) {
    if (scheduled.needs_grants && !service.checks_grants()) return true;
    const auto say = [&](const std::string& text) { log(fmt::format("{}: {}", scheduled.name, text)); };
    try {
      Session session(service, User::of_process(), settings, say, Job::Origin::Schedule);
      const std::stop_callback cancel(stop_run, [&] { session.cancel(); });
      if (!settings.is_given(settings::kIndexVerify.key)) session.set(settings::kIndexVerify.key, "false");
      session.set(settings::kSubstitute.key, "false");
      std::istringstream script(scheduled.statement);
      Report report(say);
      session.run(script, "", report);
      return true;
    } catch (const Error& error) {
      if (!stop_run.stop_requested()) say("failed: " + error.full_text());
    } catch (const std::exception& error) {
      say(fmt::format("failed unexpectedly, so please report it: {}", error.what()));
    }
    return false;
  };
  pipes::run_schedules(*service.catalog_for(settings).catalog, run, stop);
}

}  // namespace dipper::session
