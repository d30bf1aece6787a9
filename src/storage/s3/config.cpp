#include "storage/s3/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "common/config/duration.h"
#include "common/config/environment.h"
#include "common/config/hadoop_settings.h"
#include "common/config/property_file.h"
#include "common/strings/text.h"
#include "net/http.h"
#include "storage/storage.h"

namespace dipper::storage::s3 {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kPrefix = "fs.s3a.";
constexpr const char* kProviderKey = "fs.s3a.aws.credentials.provider";

/// Adds one section of a file in AWS's INI form, and returns whether it is there.
bool read_section(const char* variable, std::string_view file, std::string_view section, Properties& values) {
  std::string path = environment_variable(variable);
  if (path.empty()) path = fmt::format("{}/.aws/{}", environment_variable("HOME"), file);
  if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return false;
  std::string text = read_setting_file(variable, path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  bool is_found = false;
  bool is_inside = false;
  for (const std::string& line : list_of(filled(text, "\r", "\n"), '\n')) {
    if (line.starts_with('[')) {
      const std::vector<std::string> words = list_of(line.substr(1, line.find(']') - 1), ' ');
      is_inside = !words.empty() && words.back() == section && (words.size() == 1 || words[0] == "profile");
      is_found = is_found || is_inside;
    } else if (const std::size_t equals = line.find('='); is_inside && equals != std::string::npos) {
      values.emplace(lower(trim(line.substr(0, equals))), trim(line.substr(equals + 1)));
    }
  }
  return is_found;
}

Properties read_profile(const Properties& settings) {
  const std::string chosen = text_setting(settings, "fs.s3a.auth.profile.name", environment_variable("AWS_PROFILE"));
  const std::string name = chosen.empty() ? "default" : chosen;
  Properties profile{{"name", name}};
  const bool has_keys = read_section("AWS_SHARED_CREDENTIALS_FILE", "credentials", name, profile);
  if (read_section("AWS_CONFIG_FILE", "config", name, profile) || has_keys || chosen.empty()) return profile;
  throw Error(ErrorCode::InvalidArgument, fmt::format("there is no AWS profile {}", excerpt(name)),
              Hint{"check AWS_PROFILE against ~/.aws/credentials and ~/.aws/config"});
}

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

}  // namespace

Config::Config(const Properties& given, std::string name) : bucket(std::move(name)) {
  const std::string own_prefix = fmt::format("{}bucket.{}.", kPrefix, bucket);
  for (const auto& [key, value] : given) {
    if (key.starts_with(own_prefix)) settings[std::string(kPrefix) + key.substr(own_prefix.size())] = value;
    if (key.starts_with(kPrefix) && !key.starts_with("fs.s3a.bucket.")) settings.emplace(key, value);
  }
  const Properties profile = read_profile(settings);
  const auto settle = [&](const char* key, std::initializer_list<const char*> variables, const char* in_profile) {
    std::string value = text_setting(settings, key);
    for (const char* variable : variables) value = value.empty() ? trim(environment_variable(variable)) : value;
    return settings[key] = value.empty() ? text_setting(profile, in_profile) : value;
  };
  endpoint = trim_end(settle("fs.s3a.endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, "endpoint_url"), "/");
  region = lower(settle("fs.s3a.endpoint.region", {"AWS_REGION", "AWS_DEFAULT_REGION"}, "region"));
  ca_file = settle("fs.s3a.ca.location", {"AWS_CA_BUNDLE"}, "ca_bundle");
  if (region.empty()) region = "us-east-1";
  if (!is_region(region)) {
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
  choose_keys(profile);
  if (given.contains(kS3GivenKeysOnly) && text_setting(settings, "fs.s3a.secret.key").empty() &&
      (asks_instance_ || !keys_.secret.empty())) {
    throw Error(ErrorCode::Denied, "the server's keys for S3 go only to the endpoint that it started with",
                Hint{"SET fs.s3a.access.key and fs.s3a.secret.key too, or RESET the endpoint"});
  }
}

void Config::choose_keys(const Properties& profile) {
  const std::string providers = text_setting(settings, kProviderKey);
  const auto names = [&](std::string_view part) { return providers.find(part) != std::string::npos; };
  const auto variable = [](const char* name) { return std::string(trim(environment_variable(name))); };
  const auto setting = [&](const char* key) { return std::string(trim(secret_setting(settings, key))); };
  const bool needs_profile = setting("fs.s3a.access.key").empty() && variable("AWS_ACCESS_KEY_ID").empty();
  if (names("AssumedRole") || (needs_profile && profile.contains("role_arn"))) {
    throw Error(ErrorCode::Unsupported, "Dipper cannot assume an AWS role",
                Hint{"give the role's temporary keys, as aws configure export-credentials --format env prints them"});
  }
  if (names("Anonymous") && list_of(providers).size() == 1) return;
  for (const Keys& keys :
       {Keys{setting("fs.s3a.access.key"), setting("fs.s3a.secret.key"), setting("fs.s3a.session.token"),
             "fs.s3a.access.key and fs.s3a.secret.key"},
        Keys{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN"),
             "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"},
        Keys{text_setting(profile, "aws_access_key_id"), text_setting(profile, "aws_secret_access_key"),
             text_setting(profile, "aws_session_token"),
             "the keys of the AWS profile " + excerpt(profile.at("name"))}}) {
    if (keys.id.empty() && keys.secret.empty()) continue;
    if (keys.id.empty() || keys.secret.empty() || std::ranges::any_of(keys.id + keys.token, is_space)) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("one of {} is missing or malformed", keys.source));
    }
    keys_ = keys;
    return;
  }
  asks_instance_ = names("IAMInstance") || names("InstanceProfile") || names("ContainerCredentials");
  if (asks_instance_ || names("Anonymous")) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("there are no keys for s3a://{}", bucket),
              Hint{fmt::format("set fs.s3a.access.key and fs.s3a.secret.key, AWS's variables or AWS_PROFILE; or set {} "
                               "to IAMInstanceCredentialsProvider or AnonymousAWSCredentialsProvider",
                               kProviderKey)});
}

Keys Config::keys(const Cancellation& cancellation) const {
  return asks_instance_ ? instance_keys(cancellation) : keys_;
}

std::string Config::url(const std::string& in_region) const {
  std::string url = endpoint;
  if (url.empty()) {
    url = fmt::format("https://s3.{}.amazonaws.com{}", in_region, in_region.starts_with("cn-") ? ".cn" : "");
  }
  return is_path_style ? url + "/" + bucket : url.insert(url.find("://") + 3, bucket + ".");
}

void Config::carry(Properties& to) const {
  Properties whole = settings;
  whole["fs.s3a.access.key"] = keys_.id;
  whole["fs.s3a.secret.key"] = keys_.secret;
  whole["fs.s3a.session.token"] = keys_.token;
  whole.erase("fs.s3a.auth.profile.name");
  for (const auto& [key, value] : whole) {
    to[fmt::format("{}bucket.{}.{}", kPrefix, bucket, key.substr(kPrefix.size()))] = value;
  }
}

bool is_region(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return is_letter(c) || is_digit(c) || c == '-'; });
}

}  // namespace dipper::storage::s3
