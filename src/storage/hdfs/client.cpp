#include "storage/hdfs/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "net/address.h"
#include "net/kerberos.h"
#include "settings/files.h"
#include "storage/hdfs/name_nodes.h"
#include "storage/path.h"

namespace dipper::storage::hdfs {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;

constexpr std::string_view kTokenPrefix = "dipper.hdfs.token.";

std::atomic<std::size_t>& active_node_of(const std::string& root) {
  static std::mutex mutex;
  static auto& nodes = *new std::map<std::string, std::atomic<std::size_t>>;
  const std::scoped_lock lock(mutex);
  return nodes[root];
}

/// The name of Java's exception, and the first line of its message. Empty if the answer has none.
std::string complaint_in(const net::HttpReply& reply) {
  constexpr std::size_t kMaxBytes = 400;
  try {
    const Json thrown = Json::parse(reply.body).at("RemoteException");
    const std::string message = thrown.at("message").is_string() ? thrown.at("message") : "";
    return fmt::format("{}: {}", thrown.at("exception").get<std::string>(), first_line(message).substr(0, kMaxBytes));
  } catch (const Json::exception&) {
    return {};
  }
}

bool may_pass(long status, const std::string& complaint) {
  const auto is_named = [&](const char* name) { return complaint.find(name) != std::string::npos; };
  return status == 429 || status >= 500 ||
         std::ranges::any_of(std::array{"StandbyException", "RetriableException", "SafeModeException",
                                        "Operation category", "still in safe mode"},
                             is_named);
}

std::string without_range(const std::string& url) {
  const std::size_t query = url.find('?') + 1;
  std::vector<std::string> parameters = list_of(url.substr(query), '&');
  std::erase_if(parameters,
                [](const auto& each) { return each.starts_with("offset=") || each.starts_with("length="); });
  return url.substr(0, query) + join(parameters, "&");
}

}  // namespace

Client::Client(const Reach& reach)
    : root_(reach.root),
      settings_(reach.settings),
      nodes_(name_nodes(root_, settings_)),
      active_(active_node_of(root_)),
      retries_(reach, integer_property(settings_, "dfs.http.client.retry.max.attempts", 7, 0, 1000),
               duration_property(settings_, "dfs.http.client.failover.sleep.base.millis", 100ms, 1ms),
               "check the cluster, and dfs.namenode.http-address: Dipper speaks WebHDFS, on the name node's web port"),
      timeout_(duration_property(settings_, "dfs.webhdfs.socket.read-timeout", 60s, 1ms)),
      token_(text_setting(settings_, std::string(kTokenPrefix) + root_)) {
  if (!token_.empty()) {
    identity_["delegation"] = token_;
    return;
  }
  if (choice_property(settings_, "hadoop.security.authentication", {"simple", "kerberos"}) == 1) {
    kerberos_ = &net::own_login(settings_);
  } else {
    identity_["user.name"] = text_setting(settings_, kHdfsUser);
  }
  if (settings_.contains(kHdfsActingFor)) identity_["doas"] = settings_.at(kHdfsActingFor);
}

std::string Client::inner(const std::string& path) const { return "/" + relative(path, root_); }

net::HttpReply Client::send(const Purpose& purpose, const Request& request, std::string* data_node) {
  return retries_.run(purpose, [&] {
    std::string url = data_node != nullptr ? std::exchange(*data_node, "") : "";
    if (!url.empty()) {
      url += "&" + net::query_string(request.query);
    } else {
      net::HttpReply reply = to_name_node(purpose, request);
      if (reply.status != 307) return reply;
      url = find_property(reply.headers, "location").value_or("");
    }
    if (!url.starts_with("https://") && !(url.starts_with("http://") && nodes_[0].starts_with("http://"))) {
      throw purpose.failure(ErrorCode::ServerRefused, "the name node leads to a data node without TLS");
    }
    // A gateway, such as HttpFS, leads back to itself.
    net::HttpReply reply = exchange(purpose, request, url, std::ranges::count(nodes_, store_of(url)) > 0);
    if (data_node != nullptr) *data_node = without_range(url);
    return reply;
  });
}

net::HttpReply Client::to_name_node(const Purpose& purpose, const Request& request) {
  Properties query = request.query;
  query.merge(Properties(identity_));
  query["op"] = request.operation;
  Request without_body = request;
  if (request.method != "GET") without_body.body = "";
  std::vector<std::string> failures;
  for (std::size_t node = active_; failures.size() < nodes_.size(); ++node) {
    const std::string& base = nodes_[node % nodes_.size()];
    try {
      if (kerberos_ != nullptr) kerberos_->fetch_ticket("HTTP", net::Address::parse(base, 0).value().host);
      const std::string url =
          fmt::format("{}/webhdfs/v1{}?{}", base, net::escape_path(request.path), net::query_string(query));
      net::HttpReply reply = exchange(purpose, without_body, url, /*is_name_node=*/true);
      active_ = node % nodes_.size();
      return reply;
    } catch (const net::ConnectionError& failure) {
      failures.emplace_back(failure.what());
    }
  }
  throw net::ConnectionError(join(failures, "; "));
}

net::HttpReply Client::exchange(const Purpose& purpose, const Request& request, const std::string& url,
                                bool is_name_node) {
  const std::string server = fmt::format("the {} node at {}", is_name_node ? "name" : "data", store_of(url));
  net::HttpReply reply = retries_.send(purpose, server,
                                       {.url = url,
                                        .login = {.ca_file = settings::kHdfsCaLocation.read(settings_)},
                                        .headers = {"Content-Type: application/octet-stream", "X-XSRF-HEADER: dipper"},
                                        .body = request.body,
                                        .timeout = timeout_,
                                        .method = request.method,
                                        .kerberos = is_name_node ? kerberos_ : nullptr});
  if (reply.status / 100 == 2 || (reply.status == 307 && is_name_node)) return reply;
  // Any web server can answer 404, and that must not pass for an empty folder.
  const std::string complaint = complaint_in(reply);
  if (reply.status == 404 && complaint.starts_with("FileNotFoundException")) return reply;
  const std::string cause =
      fmt::format("{} answers with status {}{}{}", server, reply.status, complaint.empty() ? "" : ", ", complaint);
  if (may_pass(reply.status, complaint)) throw net::ConnectionError(cause);
  if (request.may_be_refused) return reply;
  std::string hint = complaint.empty() ? "check that this is the name node's web port" : "";
  if (complaint.starts_with("AccessControl")) hint = "check the folder's permissions";
  if (complaint.starts_with("Security") || complaint.starts_with("Authorization") ||
      complaint.find("impersonate") != std::string::npos) {
    hint = "allow Dipper's user in the cluster's hadoop.proxyuser.*, or set hive.server2.enable.doAs to false";
  }
  if (reply.status == 401) {
    hint = "set hadoop.security.authentication to kerberos; run kinit, or set dipper.kerberos.keytab";
  }
  throw purpose.failure(ErrorCode::ServerRefused, cause, hint);
}

bool Client::ask(const Purpose& purpose, const Request& request, const std::function<void(const Json&)>& take) {
  const net::HttpReply reply = send(purpose, request);
  try {
    if (reply.status != 404) take(Json::parse(reply.body));
    return reply.status != 404;
  } catch (const Json::exception&) {
    throw purpose.failure(ErrorCode::ServerRefused,
                          nodes_[active_ % nodes_.size()] + " does not answer as WebHDFS does",
                          "check that this is the name node's web port");
  }
}

void Client::carry(Properties& to) {
  for (const auto& [key, value] : settings_) {
    if (key.starts_with("dfs.") || key.starts_with("dipper.hdfs.") || key == "fs.defaultFS") to[key] = value;
  }
  if (kerberos_ == nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (token_.empty()) {
    ask({"get a token for", root_}, {"GET", "GETDELEGATIONTOKEN", "/"},
        [&](const Json& answer) { token_ = answer.at("Token").at("urlString"); });
  }
  to[std::string(kTokenPrefix) + root_] = token_;
}

}  // namespace dipper::storage::hdfs
