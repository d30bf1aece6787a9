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
  /// Empty for the bucket.
  std::string key;
  Properties query;
  std::vector<std::string> headers;
  std::optional<std::string_view> body;
  /// Statuses that the caller deals with, beside those of success. A bucket that is missing is never among them.
  std::vector<long> expected;
};

/// Sends one bucket its requests, each as often as need be. Calls throw as a Storage's do. Thread-safe.
class Client {
 public:
  explicit Client(const Reach& reach);

  [[nodiscard]] const Config& config() const { return config_; }
  /// That of a path in the bucket.
  [[nodiscard]] std::string key_of(const std::string& path) const;

  net::HttpReply send(const Purpose& purpose, const Request& request);
  /// For an answer in XML, whose outer element must have this name. `take` gets that, unless the status was expected.
  void ask(const Purpose& purpose, const Request& request, const char* element,
           const std::function<void(pugi::xml_node)>& take);

 private:
  net::HttpReply attempt(const Purpose& purpose, const Request& request);

  const Cancellation& cancellation_;
  std::string root_;
  Config config_;
  Retries retries_;
  std::mutex mutex_;
  /// The bucket may say that it lies in another one than the settings.
  std::string region_;
};

}  // namespace dipper::storage::s3
