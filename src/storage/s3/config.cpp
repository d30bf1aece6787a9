#include "storage/s3/config.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "net/aws/profile.h"
#include "net/http.h"
#include "storage/storage.h"

namespace dipper::storage::s3 {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kPrefix = "fs.s3a.";
constexpr const char* kProviderKey = "fs.s3a.aws.credentials.provider";
constexpr const char* kProfileKey = "fs.s3a.auth.profile.name";

/// Such as `64M`.
std::size_t part_size(const Properties& settings) {
  constexpr std::size_t kLeast = 5 << 20;
  const std::string text = lower(text_setting(settings, "fs.s3a.multipart.size", "16m"));
  const std::size_t unit = std::string_view("kmg").find(text.back());
  const bool has_unit = unit != std::string_view::npos;
  if (const auto number = parse_number<std::uint32_t>(text.substr(0, text.size() - (has_unit ? 1 : 0)))) {
    return std::clamp(std::size_t{*number} << (has_unit ? 10 * (unit + 1) : 0), kLeast, std::size_t{1} << 30);
  }
  throw Error(ErrorCode::InvalidArgument, fmt::format("fs.s3a.multipart.size cannot be {}", excerpt(text)),
              Hint{"give a size, such as 64M"});
}

std::vector<std::string> encryption_of(const Properties& settings) {
  const std::string header = "x-amz-server-side-encryption";
  const std::string algorithm = upper(text_setting(settings, "fs.s3a.encryption.algorithm",
                                                   text_setting(settings, "fs.s3a.server-side-encryption-algorithm")));
  const std::string key =
      text_setting(settings, "fs.s3a.encryption.key", text_setting(settings, "fs.s3a.server-side-encryption.key"));
  if (algorithm.empty()) return {};
  if (algorithm == "AES256") return {header + ": AES256"};
  if (algorithm != "SSE-KMS" || std::ranges::any_of(key, is_space)) {
    throw Error(ErrorCode::Unsupported, fmt::format("the encryption {} is not supported", excerpt(algorithm)),
                Hint{"fs.s3a.encryption.algorithm takes AES256, or SSE-KMS with a key's id"});
  }
  if (key.empty()) return {header + ": aws:kms"};
  return {header + ": aws:kms", header + "-aws-kms-key-id: " + key};
}

net::aws::Role assumed_role(const Properties& settings) {
  net::aws::Role role{text_setting(settings, "fs.s3a.assumed.role.arn"),
                      text_setting(settings, "fs.s3a.assumed.role.session.name"),
                      text_setting(settings, "fs.s3a.assumed.role.external.id"),
                      std::chrono::duration_cast<std::chrono::seconds>(
                          duration_property(settings, "fs.s3a.assumed.role.session.duration", 0s, 1s))
                          .count()};
  if (!role.arn.empty()) return role;
  throw Error(ErrorCode::InvalidArgument, "AssumedRoleCredentialProvider needs fs.s3a.assumed.role.arn",
              Hint{fmt::format("set it, or change {}", kProviderKey)});
}

Error kept_from_endpoint() {
  return {ErrorCode::Denied, "the server's keys for S3 go only to the endpoint that it started with",
          Hint{"SET fs.s3a.access.key and fs.s3a.secret.key too, or RESET the endpoint"}};
}

}  // namespace

Config::Config(const Properties& given, std::string name, net::aws::KeySource lent)
    : bucket(std::move(name)), keys_(std::move(lent)) {
  const std::string own_prefix = fmt::format("{}bucket.{}.", kPrefix, bucket);
  for (const auto& [key, value] : given) {
    if (key.starts_with(own_prefix)) settings[std::string(kPrefix) + key.substr(own_prefix.size())] = value;
    if (key.starts_with(kPrefix) && !key.starts_with("fs.s3a.bucket.")) settings.emplace(key, value);
  }
  const net::aws::Profile profile(text_setting(settings, kProfileKey));
  const auto settle = [&](const char* key, const std::string& otherwise) {
    const std::string value = text_setting(settings, key);
    return settings[key] = value.empty() ? otherwise : value;
  };
  endpoint = trim_end(
      settle("fs.s3a.endpoint", profile.setting({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, "endpoint_url")), "/");
  region = lower(settle("fs.s3a.endpoint.region", profile.region()));
  ca_file = settle("fs.s3a.ca.location", profile.ca_file());
  if (region.empty()) region = "us-east-1";
  if (!net::aws::is_region(region)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is no region", excerpt(region)),
                Hint{"give one such as eu-west-1, in fs.s3a.endpoint.region or AWS_REGION"});
  }
  if (endpoint == "s3.amazonaws.com") endpoint.clear();  // Hadoop's default, which leads to every region.
  if (!endpoint.empty() && endpoint.find("://") == std::string::npos) {
    endpoint.insert(0, boolean_property(settings, "fs.s3a.connection.ssl.enabled", true) ? "https://" : "http://");
  }
  if (!endpoint.empty()) net::check_url("fs.s3a.endpoint", endpoint);

  // No bucket's name can stand before a numeric address, and one with a dot does not match AWS's certificate.
  const std::string host = endpoint.empty() ? "s3" : endpoint.substr(endpoint.find("://") + 3);
  is_path_style = boolean_property(settings, "fs.s3a.path.style.access", false) || host.starts_with('[') ||
                  trim(host, "0123456789.:").empty() || bucket.find_first_of("._") != std::string::npos;
  encryption_headers = encryption_of(settings);
  part_bytes = part_size(settings);
  retries = integer_property(settings, "fs.s3a.retry.limit", 7, 0, 1000);
  first_pause = duration_property(settings, "fs.s3a.retry.interval", 100ms, 1ms);
  timeout = duration_property(settings, "fs.s3a.connection.timeout", 30s, 1ms);
  if (keys_ && given.contains(kS3GivenKeysOnly)) throw kept_from_endpoint();
  if (!keys_) choose_keys(given.contains(kS3GivenKeysOnly));
}

void Config::choose_keys(bool takes_only_given) {
  const std::string providers = text_setting(settings, kProviderKey);
  const auto names = [&](std::string_view part) { return providers.find(part) != std::string::npos; };
  const auto setting = [&](const char* key) { return std::string(trim(secret_setting(settings, key))); };
  if (names("Anonymous") && list_of(providers).size() == 1) return;
  const net::aws::Identity identity{
      .given = {setting("fs.s3a.access.key"), setting("fs.s3a.secret.key"), setting("fs.s3a.session.token"),
                "fs.s3a.access.key and fs.s3a.secret.key"},
      .profile = text_setting(settings, kProfileKey),
      .asks_machine = !names("Anonymous") || names("IAMInstance") || names("InstanceProfile") || names("Container"),
      .role = names("AssumedRole") ? assumed_role(settings) : net::aws::Role()};
  keys_ = net::aws::find_keys(identity);
  if (keys_ && takes_only_given && identity.given.empty()) throw kept_from_endpoint();
  if (keys_ || names("Anonymous")) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("there are no keys for s3a://{}", bucket),
              Hint{fmt::format("set fs.s3a.access.key and fs.s3a.secret.key, AWS's variables or AWS_PROFILE; for a "
                               "public bucket, set {} to AnonymousAWSCredentialsProvider",
                               kProviderKey)});
}

net::aws::Keys Config::keys(const Cancellation& cancellation) const {
  return keys_ ? keys_(cancellation) : net::aws::Keys();
}

std::string Config::url(const std::string& in_region) const {
  std::string url = endpoint;
  if (url.empty()) {
    url = fmt::format("https://s3.{}.amazonaws.com{}", in_region, in_region.starts_with("cn-") ? ".cn" : "");
  }
  return is_path_style ? url + "/" + bucket : url.insert(url.find("://") + 3, bucket + ".");
}

void Config::carry(Properties& to, const Cancellation& cancellation) const {
  const net::aws::Keys now = keys(cancellation);
  Properties whole = settings;
  whole["fs.s3a.access.key"] = now.id;
  whole["fs.s3a.secret.key"] = now.secret;
  whole["fs.s3a.session.token"] = now.token;
  whole[kProviderKey] = now.empty() ? "AnonymousAWSCredentialsProvider" : "";
  whole.erase(kProfileKey);
  for (const auto& [key, value] : whole) {
    to[fmt::format("{}bucket.{}.{}", kPrefix, bucket, key.substr(kPrefix.size()))] = value;
  }
}

}  // namespace dipper::storage::s3
