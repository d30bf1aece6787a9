#include "session/readiness.h"

#include <functional>

#include "common/os/disk_reserve.h"
#include "common/os/parallel.h"
#include "session/statement_state.h"

namespace dipper::session {
namespace {

struct Probe {
  std::string_view name;
  std::string_view problem;
  std::function<bool(StatementState&)> passes;
};

std::vector<Probe> probes_for(const execution::Settings& settings) {
  std::vector<Probe> probes{
      {"catalog", "cannot be read",
       [](StatementState& state) { return state.stores.catalog().commits().version() >= 0; }},
      {"disk", "full", [](StatementState& state) { return !DiskReserve(state.context.instance.home()).is_full(); }}};
  if (settings.has_metastore()) {
    probes.push_back({"metastore", "no answer", [](StatementState& state) {
                        return state.stores.catalog().databases().find(catalog::kDefaultDatabase).has_value();
                      }});
  }
  if (tables::Topics::are_named_by(settings)) {
    probes.push_back({"kafka", "no answer", [](StatementState& state) {
                        return !state.topics.cluster()->brokers(state.context.cancellation).empty();
                      }});
  }
  return probes;
}

}  // namespace

std::vector<Check> check_readiness(Service& service, const execution::Settings& settings) {
  const auto session = std::make_shared<execution::SessionState>(service, execution::User::of_process(), settings);
  const std::vector<Probe> probes = probes_for(settings);
  std::vector<Check> checks(probes.size());
  in_parallel(probes.size(), probes.size(), [&](std::size_t index) {
    const Probe& probe = probes[index];
    try {
      StatementState state(session, service.jobs());
      state.context.notice = ignore_notice;
      state.context.cancellation.expire_after(std::chrono::seconds(2));
      checks[index] = {probe.name, probe.passes(state) ? "" : probe.problem};
    } catch (const Error&) {
      checks[index] = {probe.name, probe.problem};
    }
  });
  return checks;
}

}  // namespace dipper::session
