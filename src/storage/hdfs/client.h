#pragma once

#include <nlohmann/json.hpp>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/remote.h"

namespace dipper::storage::hdfs {

/// One of WebHDFS's operations.
struct Request {
  std::string method;
  std::string operation;
  /// Within the cluster, so it begins with `/`.
  std::string path;
  /// Its keys must be in lower case, or the name node decodes all values twice.
  Properties query;
  std::optional<std::string_view> body;
  /// Whether the caller deals with any refusal. It always does with a file that is missing, which is status 404.
  bool may_be_refused = false;
};

/// Sends requests to whichever name node is active, and follows it to the data nodes. Calls throw as a Storage's do.
/// Thread-safe.
class Client {
 public:
  explicit Client(const Reach& reach);

  /// That of a path in the store.
  [[nodiscard]] std::string inner(const std::string& path) const;

  /// `data_node` keeps the URL to which a read was sent on, so that the same file's next one can go there at once.
  net::HttpReply send(const Purpose& purpose, const Request& request, std::string* data_node = nullptr);
  /// For an answer in JSON, which `take` gets. False if the file is missing.
  bool ask(const Purpose& purpose, const Request& request, const std::function<void(const nlohmann::json&)>& take);
  void carry(Properties& to);

 private:
  net::HttpReply to_name_node(const Purpose& purpose, const Request& request);
  net::HttpReply exchange(const Purpose& purpose, const Request& request, const std::string& url, bool is_name_node);

  std::string root_;
  Properties settings_;
  std::vector<std::string> nodes_;
  /// Among the nodes. The process remembers it from statement to statement.
  std::atomic<std::size_t>& active_;
  Retries retries_;
  std::chrono::milliseconds timeout_;
  /// The parameters that say who asks.
  Properties identity_;
  /// Null unless the name nodes need it.
  const net::KerberosLogin* kerberos_ = nullptr;
  std::mutex mutex_;
  /// For other machines, once one has needed it.
  std::string token_;
};

}  // namespace dipper::storage::hdfs
