#pragma once

#include <pugixml.hpp>

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/remote.h"
#include "storage/s3/config.h"

namespace dipper::storage::s3 {

struct Request {
  std::string method = "GET";
  /// The object's key. Empty for a request on the bucket itself.
  std::string key;
  Properties query;
  std::vector<std::string> headers;
  std::optional<std::string_view> body;
  /// The failure statuses that the caller handles. A missing bucket is always an error.
  std::vector<long> expected;
};

/// Sends requests to one bucket, with retries. Calls throw the errors of Storage. Thread-safe.
class Client {
 public:
  Client(const Reach& reach, net::aws::KeySource lent);

  [[nodiscard]] const Config& config() const { return config_; }
  void carry(Properties& to) const { config_.carry(to, cancellation_); }
  /// The object key of a path in the bucket.
  [[nodiscard]] std::string key_of(const std::string& path) const;

  net::HttpReply send(const Purpose& purpose, const Request& request);
  /// Sends the request, and passes the XML reply's root, named `element`, to `take`. An `expected` status skips `take`.
  void ask(const Purpose& purpose, const Request& request, const char* element,
           const std::function<void(pugi::xml_node)>& take);

 private:
  net::HttpReply attempt(const Purpose& purpose, const Request& request);

  const Cancellation& cancellation_;
  std::string root_;
  Config config_;
  Retries retries_;
  std::mutex mutex_;
  /// The bucket's region. The bucket may report a different region from the one in the settings.
  std::string region_;
};

}  // namespace dipper::storage::s3
