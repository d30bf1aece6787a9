#include "iceberg/rest/vended.h"

#include <algorithm>
#include <array>

#include "common/config/hadoop_settings.h"
#include "common/config/property_file.h"
#include "common/strings/text.h"
#include "iceberg/files.h"
#include "iceberg/rest/replies.h"
#include "storage/path.h"

namespace dipper::iceberg::rest {
namespace {

constexpr const char* kAccessKey = "s3.access-key-id";

/// Iceberg's names and Hadoop's. A later name for the same option wins.
constexpr auto kOptionNames = std::to_array<std::pair<const char*, const char*>>({
    {"s3.endpoint", "endpoint"},
    {"client.region", "endpoint.region"},
    {"s3.region", "endpoint.region"},
    {"s3.path-style-access", "path.style.access"},
    {"s3.sse.key", "encryption.key"},
});

bool is_in_s3(std::string_view location) { return starts_with_any(location, {"s3://", "s3a://", "s3n://"}); }

/// The keys of one layer never mix with those of another.
Properties laid_over(Properties upper_layer, Properties lower_layer) {
  if (upper_layer.contains(kAccessKey)) {
    std::erase_if(lower_layer,
                  [](const auto& each) { return starts_with_any(each.first, {"s3.secret-", "s3.session-"}); });
  }
  upper_layer.merge(lower_layer);
  return upper_layer;
}

std::vector<std::string> folders_of(const TableMetadata& table) {
  std::vector<std::string> folders;
  for (const std::string& location : {table.location, text_setting(table.properties, "write.data.path"),
                                      text_setting(table.properties, "write.metadata.path")}) {
    if (is_in_s3(location)) folders.push_back(path_of(location));
  }
  return folders;
}

void add_keys(VendedKeys& vended, const std::string& folder, const Properties& config) {
  net::aws::Keys keys{text_setting(config, kAccessKey), text_setting(config, "s3.secret-access-key"),
                      text_setting(config, "s3.session-token"), "the catalog's keys for the table"};
  if (keys.empty()) return;
  // A worker gets the keys as settings, and would resolve a reference in them.
  if (has_reference(keys.id) || has_reference(keys.secret) || has_reference(keys.token)) keys.id.clear();
  keys.check();
  if (const auto time = parse_number<std::int64_t>(text_setting(config, "s3.session-token-expires-at-ms"))) {
    keys.expiry = net::after_ms({}, *time);
    vended.expiry = std::min(*keys.expiry, vended.expiry.value_or(*keys.expiry));
  }
  Properties options;
  for (const auto& [given, own] : kOptionNames) {
    if (const std::string value = text_setting(config, given); !value.empty()) options[own] = value;
  }
  if (const std::string type = lower(text_setting(config, "s3.sse.type", "none")); !type.empty() && type != "none") {
    options["encryption.algorithm"] = type == "s3" ? "AES256" : "SSE-" + upper(type);
  }
  vended.options[folder] = std::move(options);
  vended.keys[folder] = std::move(keys);
}

}  // namespace

VendedKeys vended_keys(const Json& reply, const Properties& base, const TableMetadata& table) {
  const Properties config = laid_over(properties_in(reply, "config"), base);
  const std::vector<std::string> folders = folders_of(table);
  VendedKeys vended;
  for (const std::string& folder : folders) add_keys(vended, folder, config);

  // A prefix sorts before the longer ones that replace it. It may be as short as `s3`.
  std::map<std::string, Properties> by_prefix;
  for (const Json& credential : member_of(reply, "storage-credentials")) {
    const std::string prefix = text_in(credential, "prefix");
    const std::size_t slashes = prefix.find("://");
    if (!prefix.starts_with("s3")) continue;
    by_prefix["s3a://" + (slashes == std::string::npos ? "" : prefix.substr(slashes + 3))] =
        laid_over(properties_in(credential, "config"), config);
  }
  for (const auto& [prefix, own] : by_prefix) {
    bool covers_folder = false;
    for (const std::string& folder : folders) {
      if (!(folder + "/").starts_with(prefix)) continue;
      add_keys(vended, folder, own);
      covers_folder = true;
    }
    if (!covers_folder && prefix != "s3a://") add_keys(vended, path_of(prefix), own);
  }
  return vended;
}

}  // namespace dipper::iceberg::rest
