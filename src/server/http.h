#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "common/config/properties.h"
#include "net/peer.h"

namespace dipper::server {

struct HttpRequest {
  std::string method;
  std::string path;
  Properties parameters;
  /// Keyed by header name in lower case.
  Properties headers;
  /// Reads the body on demand, so that an unauthenticated client's body is never read. Throws LimitExceeded.
  std::function<std::string()> read_body;

  /// Empty if the header is missing.
  [[nodiscard]] std::string header(std::string_view name) const { return find_property(headers, name).value_or(""); }
  [[nodiscard]] bool only_reads() const { return method == "GET" || method == "HEAD"; }
};

/// Sends bytes at once. Throws as the peer does.
using HttpWrite = std::function<void(std::string_view)>;

struct HttpReply {
  int status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
  Properties headers;
  /// Writes the data that follows `body`. If this function throws, the client can tell that the reply is incomplete.
  std::function<void(const HttpWrite&)> stream;
};

struct HttpTimes {
  /// Timeouts for a request's head, for the gap between requests, and for a client to read more of a reply.
  std::chrono::milliseconds head;
  std::chrono::milliseconds idle;
  std::chrono::milliseconds reader = idle;
};

/// Answers requests until the client leaves or a reply has an error's status. Throws as the peer and `answer` do.
void serve_http(net::Peer& peer, const HttpTimes& times, const std::function<HttpReply(const HttpRequest&)>& answer);

}  // namespace dipper::server
