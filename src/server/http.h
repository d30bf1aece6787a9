#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "common/properties.h"
#include "net/peer.h"

namespace dipper::server {

struct HttpRequest {
  std::string method;
  std::string path;
  Properties parameters;
  /// By their names in lower case.
  Properties headers;
  /// So that a stranger's is never read. Throws LimitExceeded.
  std::function<std::string()> read_body;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
  Properties headers;
};

struct HttpTimes {
  /// For a request's head, and between requests.
  std::chrono::milliseconds head;
  std::chrono::milliseconds idle;
};

/// Answers requests until the client leaves or a reply has an error's status. Throws as the peer and `answer` do.
void serve_http(net::Peer& peer, const HttpTimes& times, const std::function<HttpReply(const HttpRequest&)>& answer);

}  // namespace dipper::server
