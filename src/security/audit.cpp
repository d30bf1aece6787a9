#include "security/audit.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <chrono>

#include "common/config/hadoop_settings.h"
#include "common/os/descriptor.h"
#include "common/os/disk_reserve.h"
#include "common/random_id.h"
#include "common/strings/text.h"
#include "security/audit_topic.h"
#include "settings/server.h"

namespace dipper::security {
namespace {

namespace fs = std::filesystem;

fs::path current_file(const fs::path& home) { return home / "audit" / "current.log"; }
fs::path closed_folder(const fs::path& home) { return home / "audit" / "closed"; }

Error audit_failure(const fs::path& home, std::error_code cause) {
  return {ErrorCode::Storage, fmt::format("cannot write the audit trail: {}", cause.message()),
          Hint{fmt::format("an administrator must make room in {}", (home / "audit").string())}};
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

const char* const Audit::kColumns =
    "evtTime TIMESTAMP, reqUser STRING, realUser STRING, access STRING, resource STRING, resType STRING, result INT, "
    "reason STRING, policy BIGINT, policy_version BIGINT, action STRING, reqData STRING, job STRING, sess STRING, "
    "cliIP STRING, cliType STRING, enforcer STRING, repo STRING, agentHost STRING, id STRING";

fs::path Audit::close_file(const fs::path& home) {
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  std::error_code failure;
  fs::create_directories(closed_folder(home), failure);
  fs::rename(current_file(home), closed_folder(home) / fmt::format("{:%Y%m%d-%H%M%S}.log", now), failure);
  if (failure && failure != std::errc::no_such_file_or_directory) throw audit_failure(home, failure);
  return closed_folder(home);
}

Audit::Audit(const Properties& settings, fs::path home, bool is_rangers, const NoticeSink& notice)
    : home_(std::move(home)),
      service_(text_setting(settings, "ranger.plugin.hive.service.name", "dipper")),
      host_(host_name()),
      enforcer_(is_rangers ? "ranger-acl" : "dipper-grants"),
      file_bytes_(settings::kAuditFileBytes.read(settings)),
      kept_bytes_(settings::kAuditKeptBytes.read(settings)),
      run_(random_id()) {
  close_file(home_);
  drop_oldest();
  if (const std::string topic = settings::kAuditTopic.read(settings); !topic.empty()) {
    topic_ = std::make_unique<AuditTopic>(topic, settings, notice);
  }
}

Audit::~Audit() = default;

void Audit::write(const AuditContext& context, std::span<const AuditEntry> entries) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  std::string lines;
  for (const AuditEntry& entry : entries) {
    const std::uint64_t number = count_++;
    const bool has_columns = !entry.columns.empty();
    const nlohmann::ordered_json record{
        {"evtTime", fmt::format("{:%F %T}", now)},
        {"reqUser", context.user},
        {"realUser", context.real_user},
        {"access", entry.access},
        {"resource", has_columns ? entry.resource + "/" + join(entry.columns, ",") : entry.resource},
        {"resType", has_columns ? "@column" : entry.type},
        {"result", entry.decision.is_allowed ? 1 : 0},
        {"reason", entry.decision.reason},
        {"policy", entry.decision.policy},
        {"policy_version", entry.decision.policy_version},
        {"action", entry.action},
        {"reqData", context.statement},
        {"job", context.job},
        {"sess", context.session},
        {"cliIP", context.address},
        {"cliType", context.frontend},
        {"enforcer", enforcer_},
        {"repoType", 3},
        {"repo", service_},
        {"agent", "dipper"},
        {"agentHost", host_},
        {"logType", "RangerAudit"},
        {"id", fmt::format("{}-{}", run_, number)},
        {"seq_num", number},
        {"event_count", 1},
        {"event_dur_ms", 0},
        {"tags", nlohmann::json::array()},
        {"cluster_name", ""},
        {"zone_name", ""},
        {"additional_info", ""}};
    const std::string line = record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    if (topic_) topic_->add(line);
    lines += line + '\n';
  }
  if (!lines.empty()) append(lines);
}

/// The file is opened each time, since another process may have closed it.
void Audit::append(const std::string& lines) {
  const std::scoped_lock lock(mutex_);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  const Descriptor file(open(current_file(home_).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!file) throw audit_failure(home_, {errno, std::generic_category()});
  // After a write that was cut short, the entries start again on a line of their own.
  for (bool is_written = file.write_all(lines); !is_written; is_written = file.write_all('\n' + lines)) {
    const std::error_code cause(errno, std::generic_category());
    if (!is_disk_full(cause.value()) || !DiskReserve(home_).release_some()) throw audit_failure(home_, cause);
  }
  if (std::cmp_less(lseek(file.get(), 0, SEEK_END), file_bytes_)) return;
  close_file(home_);
  drop_oldest();
}

void Audit::drop_oldest() const {
  std::error_code gone;
  std::vector<fs::path> files(fs::directory_iterator(closed_folder(home_), gone), fs::directory_iterator());
  std::ranges::sort(files, std::greater());
  std::uint64_t bytes = 0;
  for (const fs::path& file : files) {
    if (bytes > kept_bytes_) fs::remove(file, gone);
    if (const std::uint64_t size = fs::file_size(file, gone); !gone) bytes += size;
  }
}

}  // namespace dipper::security
