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

/// One WebHDFS operation.
struct Request {
  std::string method;
  std::string operation;
  /// The path within the cluster, which begins with `/`.
  std::string path;
  /// The keys must be in lower case, or the name node decodes all values twice.
  Properties query;
  std::optional<std::string_view> body;
  /// Whether the caller handles every refusal. The caller always handles status 404, which means a missing file.
  bool may_be_refused = false;
};

/// Sends requests to the active name node, and follows redirects to data nodes. Calls throw the errors of Storage.
/// Thread-safe.
class Client {
 public:
  explicit Client(const Reach& reach);

  /// The path within the cluster for a full path such as `hdfs://lake/a`.
  [[nodiscard]] std::string inner(const std::string& path) const;

  /// `data_node` caches the URL that a read was redirected to, so that the file's next read goes straight there.
  net::HttpReply send(const Purpose& purpose, const Request& request, std::string* data_node = nullptr);
  /// Sends the request, and passes the JSON reply to `take`. Returns false if the file is missing.
  bool ask(const Purpose& purpose, const Request& request, const std::function<void(const nlohmann::json&)>& take);
  void carry(Properties& to);

 private:
  net::HttpReply to_name_node(const Purpose& purpose, const Request& request);
  net::HttpReply exchange(const Purpose& purpose, const Request& request, const std::string& url, bool is_name_node);

  std::string root_;
  Properties settings_;
  std::vector<std::string> nodes_;
  /// The active name node's index in `nodes_`. The process remembers the index between statements.
  std::atomic<std::size_t>& active_;
  Retries retries_;
  std::chrono::milliseconds timeout_;
  /// The query parameters that identify the user.
  Properties identity_;
  /// Null unless the name nodes need Kerberos.
  const net::KerberosLogin* kerberos_ = nullptr;
  std::mutex mutex_;
  /// The delegation token for workers. Unless the settings give a token, it is fetched when first needed.
  std::string token_;
};

}  // namespace dipper::storage::hdfs
