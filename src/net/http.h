#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "common/cancellation.h"
#include "net/errors.h"

namespace dipper::net {

/// Who the client is, and whom it trusts. Empty members are not used.
struct HttpLogin {
  /// `user:password`
  std::string user_info;
  std::string bearer_token;
  // PEM files.
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
  std::string key_password;

  auto operator<=>(const HttpLogin&) const = default;
};

struct HttpRequest {
  /// Only `http` and `https`.
  std::string url;
  HttpLogin login;
  std::vector<std::string> headers;
  /// Makes it a POST.
  std::optional<std::string> body;
  std::chrono::milliseconds timeout{10'000};
  std::size_t max_reply_bytes = std::size_t{16} << 20;
};

struct HttpReply {
  long status = 0;
  std::string body;
};

/// Throws ConnectionError if another attempt may work, and otherwise Error.
HttpReply send(const HttpRequest& request, const Cancellation& cancellation);

/// Text as one segment of a URL's path.
std::string escape_segment(const std::string& text);

/// Throws InvalidArgument unless the property's value is an HTTP URL that holds no password.
void check_url(std::string_view key, const std::string& url);

}  // namespace dipper::net
