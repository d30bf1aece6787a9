#pragma once

#include <memory>
#include <optional>
#include <string>

#include "iceberg/rest/options.h"
#include "net/aws/keys.h"
#include "net/http.h"
#include "net/renewed.h"

namespace dipper::iceberg::rest {

/// How requests prove to one catalog who sends them: by OAuth2, a token, a password or SigV4. Thread-safe.
class Login {
 public:
  /// The options and the cancellation must outlive the login. Contacts nothing. Throws InvalidArgument, Unsupported,
  /// Storage or Denied.
  Login(const Options& options, std::string uri, const Cancellation& cancellation);

  /// A request to the catalog, with its headers and its proof. May ask for a token or for AWS's keys, and throws
  /// ConnectionError if another attempt at that may work.
  [[nodiscard]] net::HttpRequest request(std::string url) const;
  /// Drops the token that the catalog has refused. Returns false unless a new one can be had.
  [[nodiscard]] bool forget_token() const;
  /// What to check when the catalog refuses the login.
  [[nodiscard]] std::string advice() const;
  /// A service's words made fit for a message, without any secret of the options or of `sent`.
  [[nodiscard]] std::string quoted(std::string words, const net::HttpRequest& sent) const;

 private:
  struct Token {
    std::string text;
    std::optional<net::WallClock::time_point> expiry;
  };

  void choose_aws_keys();
  [[nodiscard]] net::HttpRequest unsigned_request(std::string url) const;
  [[nodiscard]] Token fetch_token() const;

  const Options& options_;
  std::string uri_;
  const Cancellation& cancellation_;
  std::string type_;
  std::string token_url_;
  /// Null without client credentials.
  std::shared_ptr<net::Renewed<Token>> token_;
  /// Null without SigV4.
  net::aws::KeySource aws_keys_;
  std::string aws_scope_;
};

/// Whether two URLs have the same scheme, host and port, as they are written.
bool is_same_origin(std::string_view left, std::string_view right);

}  // namespace dipper::iceberg::rest
