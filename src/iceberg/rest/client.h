#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/rest/login.h"
#include "iceberg/rest/replies.h"
#include "storage/remote.h"

namespace dipper::iceberg::rest {

using Namespace = std::vector<std::string>;

struct Request {
  /// What the request does, for messages, such as `load the table`, and the name of what it does that to.
  std::string_view verb;
  std::string subject;
  /// The path after the catalog's prefix, escaped.
  std::string path;
  Properties query;
  std::string method = "GET";
  std::optional<std::string> body;
  /// The failure statuses that the caller handles.
  std::vector<long> expected;
};

struct Reply {
  long status = 0;
  /// An object, or null if a change was answered with none.
  Json json;
  /// For a failure, what went wrong, in full.
  std::string complaint;

  [[nodiscard]] bool is_success() const { return status / 100 == 2; }
};

/// Sends requests to one catalog. Thread-safe.
class Client {
 public:
  /// The cancellation must outlive the client. Contacts nothing, and throws as Login does.
  Client(Options options, const Cancellation& cancellation);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Cancellation& cancellation() const { return cancellation_; }
  /// The catalog's defaults, with the options over them, and its overrides over those.
  const Properties& config();

  /// A GET is retried. Any other request is sent again only if the catalog cannot have carried it out, and once it is
  /// sent no cancellation ends it. Throws ServerUnreachable, ServerRefused, LimitExceeded, Cancelled or OutcomeUnknown.
  Reply send(const Request& request);
  /// Passes each element of the array `member` to `take`, through all the pages. Returns false for an expected status.
  bool list(Request request, const char* member, const std::function<void(const Json&)>& take);

  /// What stands between a namespace's levels in a path. Even a dot stays escaped there.
  std::string separator();
  /// The ServerRefused for a reply that is not what the protocol says.
  [[nodiscard]] Error bad_reply(const Request& request) const;

 private:
  struct Config {
    Properties values;
    std::optional<net::WallClock::time_point> expiry;
  };

  Config fetch_config();
  Reply send_to(const std::string& base, const Request& request);
  net::HttpReply attempt(const std::string& url, const Request& request, std::string& complaint);
  net::HttpReply transmit(const net::HttpRequest& http, const Request& request);
  static Error outcome_unknown(const Request& request, std::string_view cause);

  Options options_;
  const Cancellation& cancellation_;
  std::string uri_;
  /// Such as `the catalog at http://host:8181`.
  std::string server_;
  Login login_;
  storage::Retries retries_;
  std::mutex mutex_;
  std::optional<Properties> config_;
};

}  // namespace dipper::iceberg::rest
