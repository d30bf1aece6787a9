#include "iceberg/rest/login.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "iceberg/rest/replies.h"
#include "net/aws/profile.h"
#include "storage/path.h"

namespace dipper::iceberg::rest {
namespace {

constexpr std::string_view kHeaderPrefix = "header.";
constexpr const char* kDelegationHeader = "X-Iceberg-Access-Delegation";

bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

/// The client's id, which may be empty, and its secret.
std::pair<std::string, std::string> split_credential(const std::string& credential) {
  const std::size_t colon = credential.find(':');
  if (colon == std::string::npos) return {"", credential};
  return {credential.substr(0, colon), credential.substr(colon + 1)};
}

/// The region in such as `https://glue.eu-west-1.amazonaws.com/iceberg`.
std::string region_in(const std::string& uri) {
  const std::vector<std::string_view> labels = split(storage::store_of(uri), '.');
  const auto amazon = std::ranges::find(labels, "amazonaws");
  return amazon != labels.end() && amazon - labels.begin() >= 2 ? std::string(amazon[-1]) : "";
}

}  // namespace

bool is_same_origin(std::string_view left, std::string_view right) {
  return equals_ignoring_case(storage::store_of(left), storage::store_of(right));
}

Login::Login(const Options& options, std::string uri, const Cancellation& cancellation)
    : options_(options),
      uri_(std::move(uri)),
      cancellation_(cancellation),
      type_(lower(options.get("rest.auth.type"))),
      token_url_(options.get("oauth2-server-uri", uri_ + "/v1/oauth/tokens")) {
  choice_property(options.settings(), options.key("rest.auth.type"), {"", "none", "basic", "oauth2", "sigv4"});
  if (type_ == "sigv4" || boolean_property(options.settings(), options.key("rest.sigv4-enabled"), false)) {
    choose_aws_keys();
  }
  if (type_ == "none" || type_ == "basic" || options.get("credential").empty()) return;
  net::check_url(options.key("oauth2-server-uri"), token_url_);
  token_ = net::Renewed<Token>::named(dump(options.starting_with("")));
}

void Login::choose_aws_keys() {
  const net::aws::Identity identity{
      .given = {options_.get("rest.access-key-id"), options_.get("rest.secret-access-key"),
                options_.get("rest.session-token"),
                fmt::format("{} and rest.secret-access-key", options_.key("rest.access-key-id"))},
      .role = {options_.get("client.assume-role.arn"), options_.get("client.assume-role.session-name"),
               options_.get("client.assume-role.external-id")}};
  if (identity.given.empty() && options_.settings().contains(options_.key(kGivenKeysOnly))) {
    throw Error(ErrorCode::Denied, "the server's AWS identity goes only to the catalogs that it started with",
                Hint{fmt::format("SET {} too, or RESET the catalog's settings", identity.given.source)});
  }
  aws_keys_ = net::aws::require_keys(identity, fmt::format("the catalog `{}`", options_.catalog()));
  std::string region = options_.get("rest.signing-region", region_in(uri_));
  if (region.empty()) region = net::aws::Profile("").region();
  const std::string service = options_.get("rest.signing-name", "execute-api");
  if (!net::aws::is_region(region) || !net::aws::is_region(service)) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("SigV4 for the catalog `{}` needs a region and a service's name", options_.catalog()),
                Hint{fmt::format("set {} to such as eu-west-1, and rest.signing-name to such as glue",
                                 options_.key("rest.signing-region"))});
  }
  aws_scope_ = region + ":" + service;
}

net::HttpRequest Login::unsigned_request(std::string url) const {
  using namespace std::chrono_literals;
  net::HttpRequest request{
      .url = std::move(url),
      .login = {.ca_file = options_.get("ca.location")},
      .timeout = duration_property(options_.settings(), options_.key("rest.client.socket-timeout-ms"), 60s, 1ms)};
  // The headers may hold secrets, which another service's tokens do not need.
  if (!is_same_origin(request.url, uri_)) return request;
  bool says_delegation = false;
  for (const auto& [option, value] : options_.starting_with(kHeaderPrefix)) {
    const std::string name = option.substr(kHeaderPrefix.size());
    if (name.empty() || name.find_first_of(": ") != std::string::npos ||
        std::ranges::any_of(name + value, is_control)) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("{} is not a valid header", excerpt(options_.key(option))));
    }
    says_delegation = says_delegation || equals_ignoring_case(name, kDelegationHeader);
    if (!value.empty()) request.headers.push_back(fmt::format("{}: {}", name, value));
  }
  if (!says_delegation) request.headers.push_back(fmt::format("{}: vended-credentials", kDelegationHeader));
  return request;
}

Login::Token Login::fetch_token() const {
  const auto [id, secret] = split_credential(options_.get("credential"));
  Properties form{{"grant_type", "client_credentials"},
                  {"client_id", id},
                  {"client_secret", secret},
                  {"scope", options_.get("scope", "catalog")},
                  {"audience", options_.get("audience")},
                  {"resource", options_.get("resource")}};
  std::erase_if(form, [](const auto& field) { return field.second.empty(); });
  const std::string body = net::query_string(form);
  net::HttpRequest request = unsigned_request(token_url_);
  request.body = body;
  const net::WallClock::time_point asked = net::WallClock::now();
  const net::HttpReply reply = net::send(request, cancellation_);
  const Json answer = parse_reply(reply.body).value_or(Json());
  Token token{text_in(answer, "access_token")};
  if (reply.status == 200 && !token.text.empty()) {
    // Some providers give the number as a string.
    const std::string life = dump(member_of(answer, "expires_in"));
    if (const auto seconds = parse_number<std::uint32_t>(trim(life, "\""))) {
      token.expiry = net::after_ms(asked, std::int64_t{*seconds} * 1000);
    }
    return token;
  }
  const std::string cause = fmt::format(
      "{} gives no token for the catalog `{}`: status {}{}", storage::store_of(token_url_), options_.catalog(),
      reply.status, quoted(text_in(answer, "error") + " " + text_in(answer, "error_description"), request));
  if (reply.status >= 500 || reply.status == 429) throw net::ConnectionError(cause);
  throw Error(ErrorCode::ServerRefused, cause, Hint{advice()});
}

net::HttpRequest Login::request(std::string url) const {
  net::HttpRequest request = unsigned_request(std::move(url));
  if (type_ == "basic") {
    request.login.user_info = options_.get("rest.auth.basic.username") + ":" + options_.get("rest.auth.basic.password");
  } else if (token_) {
    request.login.bearer_token = token_->get(cancellation_, [&] { return fetch_token(); }).text;
  } else if (type_ != "none") {
    request.login.bearer_token = options_.get("token");
  }
  if (!aws_keys_) return request;
  // The signature takes the place of the token, which moves to where Iceberg's Java client puts it.
  const std::string token = std::exchange(request.login.bearer_token, {});
  if (!token.empty() && std::ranges::none_of(token, is_control)) {
    request.headers.push_back("Original-Authorization: Bearer " + token);
  }
  const net::aws::Keys keys = aws_keys_(cancellation_);
  if (!keys.token.empty()) request.headers.push_back("x-amz-security-token: " + keys.token);
  request.login.user_info = keys.id + ":" + keys.secret;
  request.aws_scope = aws_scope_;
  return request;
}

bool Login::forget_token() const {
  if (token_) token_->forget();
  return token_ != nullptr;
}

std::string Login::advice() const {
  if (aws_keys_) {
    return fmt::format("check the AWS identity, {} and rest.signing-region", options_.key("rest.signing-name"));
  }
  if (token_) return fmt::format("check {}, scope and oauth2-server-uri", options_.key("credential"));
  if (type_ == "basic") return fmt::format("check {} and its password", options_.key("rest.auth.basic.username"));
  if (options_.settings().contains(options_.key(kGivenKeysOnly))) {
    return fmt::format("the server's secrets go only to the catalogs that it started with; SET {} or credential too",
                       options_.key("token"));
  }
  return fmt::format("check {}, or set credential or rest.sigv4-enabled", options_.key("token"));
}

std::string Login::quoted(std::string words, const net::HttpRequest& sent) const {
  constexpr std::size_t kShortestSecret = 4;
  constexpr std::size_t kMostCharacters = 300;
  std::vector<std::string> secrets{sent.login.bearer_token, split_credential(options_.get("credential")).second};
  for (const std::string& header : sent.headers) secrets.push_back(header.substr(header.rfind(' ') + 1));
  for (const auto& [option, value] : options_.starting_with("")) {
    if (holds_secret(options_.key(option))) secrets.push_back(value);
  }
  for (const std::string& secret : secrets) {
    if (secret.size() < kShortestSecret || secret == "vended-credentials") continue;
    words = filled(filled(std::move(words), secret, "[hidden]"), net::escape_segment(secret), "[hidden]");
  }
  words = utf8::repair(words);
  return trim(words).empty() ? "" : fmt::format(", {:?}", utf8::prefix(trim(words), kMostCharacters));
}

}  // namespace dipper::iceberg::rest
