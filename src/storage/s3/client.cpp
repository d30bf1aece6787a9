#include "storage/s3/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "storage/path.h"

namespace dipper::storage::s3 {
namespace {

struct Complaint {
  std::string code;
  std::string message;
  std::string region;
};

/// A copy, or the end of an upload, can fail after its status has said 200.
std::optional<Complaint> complaint_in(const net::HttpReply& reply, const Request& request) {
  const bool is_success = reply.status / 100 == 2;
  if (is_success && request.method == "GET") return std::nullopt;
  pugi::xml_document document;
  document.load_buffer(reply.body.data(), reply.body.size());
  const pugi::xml_node error = document.child("Error");
  if (is_success && !error) return std::nullopt;
  return Complaint{error.child_value("Code"), error.child_value("Message"),
                   find_property(reply.headers, "x-amz-bucket-region").value_or(error.child_value("Region"))};
}

bool may_pass(long status, const std::string& code) {
  constexpr std::array kStatuses{408, 429, 500, 502, 503, 504};
  constexpr std::array kCodes{"InternalError", "OperationAborted", "RequestTimeout", "SlowDown"};
  return std::ranges::count(kStatuses, status) + std::ranges::count(kCodes, code) > 0;
}

std::string advice_for(long status, const std::string& code, const net::aws::Keys& keys) {
  if (code == "NoSuchBucket") return "check the bucket's name, and fs.s3a.endpoint";
  if (code == "RequestTimeTooSkewed") return "set this machine's clock";
  if (status != 401 && status != 403 && code != "ExpiredToken") {
    return "check fs.s3a.endpoint, fs.s3a.endpoint.region and fs.s3a.path.style.access";
  }
  return keys.id.empty() ? "the bucket needs keys" : fmt::format("check {}, and the bucket's policy", keys.source);
}

}  // namespace

Client::Client(const Reach& reach, net::aws::KeySource lent)
    : cancellation_(reach.cancellation),
      root_(reach.root),
      config_(reach.settings, std::string(base_name(reach.root)), std::move(lent)),
      retries_(reach, config_.retries, config_.first_pause,
               "check fs.s3a.endpoint and the server; fs.s3a.retry.limit says how often Dipper tries"),
      region_(config_.region) {}

std::string Client::key_of(const std::string& path) const { return relative(path, root_); }

net::HttpReply Client::send(const Purpose& purpose, const Request& request) {
  return retries_.run(purpose, [&] { return attempt(purpose, request); });
}

void Client::ask(const Purpose& purpose, const Request& request, const char* element,
                 const std::function<void(pugi::xml_node)>& take) {
  const net::HttpReply reply = send(purpose, request);
  if (reply.status / 100 != 2) return;
  pugi::xml_document document;
  if (document.load_buffer(reply.body.data(), reply.body.size()) && !document.child(element).empty()) {
    return take(document.child(element));
  }
  throw purpose.failure(ErrorCode::ServerRefused,
                        fmt::format("{} does not answer as S3 does", config_.url(config_.region)),
                        "check fs.s3a.endpoint and fs.s3a.path.style.access");
}

net::HttpReply Client::attempt(const Purpose& purpose, const Request& request) {
  std::unique_lock lock(mutex_);
  const std::string region = region_;
  lock.unlock();
  const std::string url = config_.url(region);
  const std::string server = fmt::format("S3 at {}", store_of(url));
  const net::aws::Keys keys = config_.keys(cancellation_);
  net::HttpRequest http{.url = fmt::format("{}/{}{}{}", url, net::escape_path(request.key),
                                           request.query.empty() ? "" : "?", net::query_string(request.query)),
                        .login = {.ca_file = config_.ca_file},
                        .headers = request.headers,
                        .body = request.body,
                        .timeout = config_.timeout,
                        .method = request.method};
  if (request.body) http.headers.emplace_back("Content-Type: application/octet-stream");
  if (!keys.token.empty()) http.headers.push_back("x-amz-security-token: " + keys.token);
  if (!keys.id.empty()) {
    http.login.user_info = keys.id + ":" + keys.secret;
    http.aws_scope = region + ":s3";
  }
  net::HttpReply reply = retries_.send(purpose, server, std::move(http));

  const std::optional<Complaint> complaint = complaint_in(reply, request);
  if (!complaint) return reply;
  const auto& [code, message, own_region] = *complaint;
  if (std::ranges::count(request.expected, reply.status) > 0 && code != "NoSuchBucket") return reply;
  const std::string cause = fmt::format("{} answers with status {}{}", server, reply.status,
                                        code.empty() ? "" : ", " + excerpt(code) + ": " + excerpt(message));
  const bool lies_elsewhere = net::aws::is_region(own_region) && own_region != region;
  if (lies_elsewhere) {
    lock.lock();
    region_ = own_region;
  }
  if (lies_elsewhere || may_pass(reply.status, code)) throw net::ConnectionError(cause);
  throw purpose.failure(ErrorCode::ServerRefused, cause, advice_for(reply.status, code, keys));
}

}  // namespace dipper::storage::s3
