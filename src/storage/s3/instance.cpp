// Keys from a cloud's own service. Only a setting that asks for them leads here.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <mutex>

#include "common/config/environment.h"
#include "common/config/property_file.h"
#include "common/strings/text.h"
#include "net/http.h"
#include "storage/s3/config.h"

namespace dipper::storage::s3 {
namespace {

using namespace std::chrono_literals;

std::string ask(net::HttpRequest request, const Cancellation& cancellation) {
  const Hint hint{"give the machine a role, or check fs.s3a.aws.credentials.provider"};
  request.timeout = 2s;
  try {
    const net::HttpReply reply = net::send(request, cancellation);
    if (reply.status == 200) return std::string(trim(reply.body));
    throw Error(ErrorCode::ServerRefused, fmt::format("{} gives no keys: HTTP status {}", request.url, reply.status),
                hint);
  } catch (const net::ConnectionError& failure) {
    throw Error(ErrorCode::ServerUnreachable, fmt::format("{} gives no keys: {}", request.url, failure.what()), hint);
  }
}

std::string ask_for_role(const Cancellation& cancellation) {
  if (const std::string path = environment_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"); !path.empty()) {
    return ask({.url = "http://169.254.170.2" + path}, cancellation);
  }
  if (const std::string url = environment_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"); !url.empty()) {
    constexpr const char* kTokenFile = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
    const std::string file = environment_variable(kTokenFile);
    const std::string token =
        file.empty() ? environment_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN") : read_setting_file(kTokenFile, file);
    return ask({.url = url, .headers = {fmt::format("Authorization: {}", trim(token))}}, cancellation);
  }
  const std::string service = "http://169.254.169.254/latest/";
  const std::string token =
      ask({.url = service + "api/token", .headers = {"X-aws-ec2-metadata-token-ttl-seconds: 60"}, .method = "PUT"},
          cancellation);
  net::HttpRequest request{.url = service + "meta-data/iam/security-credentials/",
                           .headers = {"X-aws-ec2-metadata-token: " + token}};
  request.url += ask(request, cancellation);
  return ask(request, cancellation);
}

}  // namespace

Keys instance_keys(const Cancellation& cancellation) {
  static std::mutex mutex;
  static Keys keys;
  static std::chrono::steady_clock::time_point fresh_until;
  const std::scoped_lock lock(mutex);
  if (std::chrono::steady_clock::now() < fresh_until) return keys;
  try {
    const auto role = nlohmann::json::parse(ask_for_role(cancellation));
    keys = {role.at("AccessKeyId"), role.at("SecretAccessKey"), role.at("Token"), "the rights of this machine's role"};
  } catch (const nlohmann::json::exception&) {
    throw Error(ErrorCode::ServerRefused, "the instance service's answer holds no keys");
  }
  fresh_until = std::chrono::steady_clock::now() + 1min;  // The service replaces them five minutes before they expire.
  return keys;
}

}  // namespace dipper::storage::s3
