#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/cancellation.h"
#include "common/config/properties.h"
#include "net/errors.h"

namespace dipper::net {

class KerberosLogin;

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
  std::optional<std::string_view> body;
  std::chrono::milliseconds timeout{10'000};
  std::size_t max_reply_bytes = std::size_t{16} << 20;

  /// Empty for GET, or with a body for POST.
  std::string method;
  /// For a transfer of any size. The timeout then limits only a stall, and the connection is kept for later requests.
  bool is_bulk = false;
  /// Such as `eu-west-1:s3`. The request is then signed as AWS demands, with the keys in `login.user_info`.
  std::string aws_scope;
  /// Logs in by SPNEGO.
  const KerberosLogin* kerberos = nullptr;
};

struct HttpReply {
  long status = 0;
  std::string body;
  /// By their names in lower case.
  Properties headers;
};

/// Throws ConnectionError if another attempt may work, and otherwise Error.
HttpReply send(const HttpRequest& request, const Cancellation& cancellation);

/// Text as one segment of a URL's path.
std::string escape_segment(const std::string& text);
/// The same for each part between slashes.
std::string escape_path(std::string_view path);
/// Such as `a=1&b=%2F`.
std::string query_string(const Properties& parameters);
/// Reads a query's value, in which `+` is a space.
std::string unescape_value(std::string text);
/// Seconds since 1970, from the date in a header. -1 if it is none.
std::int64_t parse_http_date(const std::string& text);

/// Throws InvalidArgument unless the property's value is an HTTP URL that holds no password.
void check_url(std::string_view key, const std::string& url);

}  // namespace dipper::net
