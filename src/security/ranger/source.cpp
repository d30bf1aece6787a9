#include "security/ranger/source.h"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "settings/server.h"

namespace dipper::security::ranger {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* kUrlKey = "ranger.plugin.hive.policy.rest.url";
constexpr const char* kServiceKey = "ranger.plugin.hive.service.name";
constexpr std::size_t kMaxBytes = std::size_t{256} << 20;

std::string contents(const fs::path& path) {
  if (fs::file_size(path) > kMaxBytes) throw Error(ErrorCode::LimitExceeded, "it is larger than 256 MiB");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw fs::filesystem_error("", std::error_code(errno, std::generic_category()));
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace

bool Source::is_configured(const Properties& settings) {
  return !settings::kRangerPolicyFile.read(settings).empty() || !text_setting(settings, kUrlKey).empty();
}

Source::Source(const Properties& settings, fs::path folder, NoticeSink notice)
    : folder_(std::move(folder)),
      notice_(std::move(notice)),
      service_(text_setting(settings, kServiceKey)),
      login_{.ca_file = settings::kRangerCaLocation.read(settings)} {
  policies_.file = settings::kRangerPolicyFile.read(settings);
  roles_.file = settings::kRangerRolesFile.read(settings);
  if (policies_.file.empty()) {
    const std::string url(trim_end(text_setting(settings, kUrlKey), "/"));
    net::check_url(kUrlKey, url);
    if (service_.empty()) throw Error(ErrorCode::InvalidArgument, fmt::format("{} needs {}", kUrlKey, kServiceKey));
    const std::string user = text_setting(settings, "ranger.plugin.hive.policy.rest.client.username");
    if (!user.empty()) {
      login_.user_info = user + ":" + secret_setting(settings, "ranger.plugin.hive.policy.rest.client.password");
    }
    const std::string_view secure = user.empty() ? "" : "secure/";
    const std::string tail = fmt::format("download/{0}?pluginId=dipper-{0}&lastKnown", net::escape_segment(service_));
    policies_.url = fmt::format("{}/service/plugins/{}policies/{}Version=", url, secure, tail);
    if (roles_.file.empty()) roles_.url = fmt::format("{}/service/roles/{}{}RoleVersion=", url, secure, tail);
  }
  const std::chrono::milliseconds period = std::max(
      10ms,
      duration_property(settings, "ranger.plugin.hive.policy.pollIntervalMs", policies_.url.empty() ? 1s : 30s, 1ms));
  for (Feed* feed : {&policies_, &roles_}) {
    restore(*feed);
    refresh(*feed);
  }
  publish();
  poller_ = std::jthread([this, period](const std::stop_token& stop) {
    while (sleep_unless_stopped(period, stop)) {
      if (const bool has_new_roles = refresh(roles_); refresh(policies_) || has_new_roles) publish();
    }
  });
}

std::shared_ptr<const Engine> Source::engine() const {
  const std::scoped_lock lock(mutex_);
  return engine_;
}

std::optional<std::string> Source::fetch(Feed& feed) const {
  if (!feed.file.empty()) {
    // A file that has only just changed can change again within the clock's tick.
    const fs::file_time_type changed = fs::last_write_time(feed.file);
    const bool is_settled = fs::file_time_type::clock::now() - changed > 2s;
    if (std::exchange(feed.changed, is_settled ? changed : fs::file_time_type()) == changed) return std::nullopt;
    return contents(feed.file);
  }
  if (feed.url.empty()) return std::nullopt;
  net::HttpReply reply = net::send({.url = feed.url + std::to_string(feed.document ? feed.document->version : -1),
                                    .login = login_,
                                    .headers = {"Accept: application/json"},
                                    .max_reply_bytes = kMaxBytes},
                                   stopping_);
  if (reply.status == 200) return std::move(reply.body);
  if (reply.status != 304) {
    throw Error(ErrorCode::ServerRefused, fmt::format("the reply has the status {}", reply.status));
  }
  feed.complaint.clear();
  return std::nullopt;
}

Document Source::read(const Feed& feed, std::string_view text) const {
  return &feed == &roles_ ? read_roles(text) : read_policies(text, service_);
}

fs::path Source::copy_of(const Feed& feed) const {
  return folder_ / fmt::format("{}-{}.json", feed.name, net::escape_segment(service_));
}

void Source::restore(Feed& feed) const try {
  if ((feed.file.empty() && feed.url.empty()) || !fs::exists(copy_of(feed))) return;
  std::string text = contents(copy_of(feed));
  feed.document = read(feed, text);
  feed.text = std::move(text);
} catch (const std::exception& failure) {
  notice_(fmt::format("{} is passed over: {}", copy_of(feed).string(), failure.what()));
}

bool Source::refresh(Feed& feed) const {
  bool is_new = false;
  std::string complaint;
  try {
    std::optional<std::string> text = fetch(feed);
    if (!text) return false;
    if (!feed.document || *text != feed.text) {
      feed.document = read(feed, *text);
      feed.text = std::move(*text);
      is_new = true;
      fs::create_directories(folder_);
      const fs::path draft = copy_of(feed).replace_extension(fmt::format("{}", getpid()));
      if (!(std::ofstream(draft, std::ios::binary) << feed.text << std::flush)) {
        throw fs::filesystem_error("", std::error_code(errno, std::generic_category()));
      }
      fs::rename(draft, copy_of(feed));
    }
  } catch (const fs::filesystem_error& failure) {
    complaint = failure.code().message();
  } catch (const std::exception& failure) {
    complaint = failure.what();
  }
  if (std::exchange(feed.complaint, complaint) == complaint || complaint.empty() || stopping_.requested()) {
    return is_new;
  }
  const std::string place = feed.file.empty() ? feed.url.substr(0, feed.url.find('?')) : feed.file;
  notice_(is_new ? fmt::format("cannot keep Ranger's {} in {}: {}", feed.name, folder_.string(), complaint)
                 : fmt::format("cannot load Ranger's {} from {}{}: {}", feed.name, place,
                               feed.document ? ", so the last good ones stay" : "", complaint));
  return is_new;
}

void Source::publish() {
  const Document none;
  const Document& loaded = policies_.document ? *policies_.document : none;
  auto engine = std::make_shared<Engine>(loaded.policies, roles_.document ? roles_.document->roles : loaded.roles);
  for (const Policy& policy : engine->policies()) {
    if (policy.obstacle.empty()) continue;
    notice_(fmt::format("Ranger's policy {} uses {}, so everything that it covers is denied", excerpt(policy.name),
                        policy.obstacle));
  }
  const std::scoped_lock lock(mutex_);
  engine_ = std::move(engine);
  notice_(policies_.document ? fmt::format("{} of Ranger's policies are in force", loaded.policies.size())
                             : "no policies of Ranger's have been loaded, so everything is denied");
}

}  // namespace dipper::security::ranger
