#include "execution/starting_settings.h"

#include "common/strings/text.h"
#include "execution/settings.h"
#include "execution/site_files.h"
#include "kafka/client_config.h"
#include "settings/topics.h"

namespace dipper::execution {
namespace {

/// Moves what a client's settings say about a schema registry, which may have its login in its URL.
Properties take_registry_settings(Properties& client) {
  const std::string login_key = settings::kRegistryUserInfo.key;
  Properties settings;
  const auto move = [&](const char* name, const std::string& key) {
    if (auto entry = client.extract(name)) settings[key] = trim(entry.mapped());
  };
  move("basic.auth.user.info", login_key);
  move("schema.registry.basic.auth.user.info", login_key);
  move("bearer.auth.token", settings::kRegistryToken.key);
  move("schema.registry.url", settings::kTopicsRegistry.key);
  client.erase("basic.auth.credentials.source");
  if (const auto found = settings.find(settings::kTopicsRegistry.key); found != settings.end()) {
    std::string& url = found->second;
    if (url.find("://") == std::string::npos) url.insert(0, "http://");
    const std::size_t start = url.find("://") + 3;
    if (const std::size_t end = url.rfind('@'); end != std::string::npos && end > start) {
      settings[login_key] = url.substr(start, end - start);
      url.erase(start, end + 1 - start);
    }
  }
  return settings;
}

}  // namespace

Properties starting_settings(const std::optional<std::filesystem::path>& site_files, Properties client,
                             const NoticeSink& notice) {
  Properties settings = read_site_files(site_files);
  const Properties registry = take_registry_settings(client);
  for (const Properties& more : {registry, kafka::as_table_settings(client, notice)}) {
    for (const auto& [key, value] : more) settings[normal_key(key)] = value;
  }
  return settings;
}

}  // namespace dipper::execution
