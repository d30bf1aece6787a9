#include "iceberg/rest/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "storage/path.h"

namespace dipper::iceberg::rest {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxReplyBytes = std::size_t{512} << 20;
constexpr long kTokenExpired = 419;

std::string checked_uri(const Options& options) {
  const std::string uri(trim_end(options.get("uri"), "/"));
  if (uri.empty() || uri.find_first_of("?#") != std::string::npos) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is missing, or has a query", options.key("uri")),
                Hint{"set it to the catalog's URL, without /v1"});
  }
  net::check_url(options.key("uri"), uri);
  return uri;
}

/// Catalogs give parts of paths that are already escaped, or partly so.
std::string escaped(std::string_view part) {
  std::string text;
  for (const char c : part) {
    text += c == '%' || c == '/' || c == ':' ? std::string(1, c) : net::escape_segment(std::string(1, c));
  }
  return text;
}

/// The protocol has `error.message`, and AWS's gateways have `message`.
std::string words_in(const std::string& body) {
  const Json reply = parse_reply(body).value_or(Json());
  const std::string message = text_in(member_of(reply, "error"), "message");
  return message.empty() ? text_in(reply, "message") + text_in(reply, "Message") : message;
}

}  // namespace

Client::Client(Options options, const Cancellation& cancellation)
    : options_(std::move(options)),
      cancellation_(cancellation),
      uri_(checked_uri(options_)),
      server_(fmt::format("the catalog at {}", storage::store_of(uri_))),
      login_(options_, uri_, cancellation),
      retries_({uri_, options_.settings(), cancellation, storage::Patience::Full},
               integer_property(options_.settings(), options_.key("rest.client.max-retries"), 5, 0, 1000), 100ms,
               fmt::format("check {} and the catalog", options_.key("uri"))) {}

Client::Config Client::fetch_config() {
  Request request{"open the catalog", fmt::format("`{}`", options_.catalog()), "config"};
  if (!options_.get("warehouse").empty()) request.query["warehouse"] = options_.get("warehouse");
  const Json reply = send_to(uri_ + "/v1/", request).json;
  Properties values = properties_in(reply, "overrides");
  values.merge(options_.starting_with(""));
  values.merge(properties_in(reply, "defaults"));
  // The secrets were given for one service, which therefore cannot send them on to another.
  if (!is_same_origin(values["uri"], uri_)) values["uri"] = uri_;
  return {std::move(values), net::WallClock::now() + 2min};
}

const Properties& Client::config() {
  const std::scoped_lock lock(mutex_);
  if (config_) return *config_;
  const auto shared = net::Renewed<Config>::named(dump(options_.starting_with("")));
  return config_.emplace(shared->get(cancellation_, [&] { return fetch_config(); }).values);
}

std::string Client::separator() { return escaped(text_setting(config(), "namespace-separator", "%1F")); }

Reply Client::send(const Request& request) {
  const std::string prefix = escaped(trim(text_setting(config(), "prefix"), "/"));
  return send_to(fmt::format("{}/v1/{}{}", trim_end(config().at("uri"), "/"), prefix, prefix.empty() ? "" : "/"),
                 request);
}

Reply Client::send_to(const std::string& base, const Request& request) {
  const std::string url =
      fmt::format("{}{}{}{}", base, request.path, request.query.empty() ? "" : "?", net::query_string(request.query));
  const storage::Purpose purpose{request.verb, request.subject};
  std::string complaint;
  const auto once = [&] { return attempt(url, request, complaint); };
  net::HttpReply http = retries_.run(purpose, once);
  const auto refuses_login = [&] { return http.status == 401 || http.status == kTokenExpired; };
  if (refuses_login() && login_.forget_token()) http = retries_.run(purpose, once);

  Reply reply{http.status, parse_reply(http.body).value_or(Json())};
  if (reply.is_success() && request.method == "GET" && reply.json.is_null()) throw bad_reply(request);
  if (reply.is_success()) return reply;
  std::string hint = refuses_login() || reply.status == 403 ? login_.advice() : "";
  if (reply.status == 403) hint = "check what the catalog grants this login; or " + hint;
  if (hint.empty() && (request.path == "config" || reply.status / 100 == 3)) {
    hint = fmt::format("check {}, which ends before /v1, and warehouse", options_.key("uri"));
  }
  const Error error = purpose.failure(ErrorCode::ServerRefused, complaint, hint);
  if (std::ranges::count(request.expected, reply.status) == 0) throw Error(error);
  reply.complaint = error.what();
  return reply;
}

net::HttpReply Client::attempt(const std::string& url, const Request& request, std::string& complaint) {
  net::HttpRequest http = login_.request(url);
  http.method = request.method;
  http.max_reply_bytes = kMaxReplyBytes;
  http.headers.emplace_back("Accept: application/json");
  if (request.body) {
    http.body = *request.body;
    http.headers.emplace_back("Content-Type: application/json");
  }
  // libcurl would send a change again if a kept connection closed without a reply, so each change gets a new one.
  http.is_bulk = request.method == "GET";
  net::HttpReply reply = transmit(http, request);
  if (reply.status / 100 == 2) return reply;
  complaint =
      fmt::format("{} answers with status {}{}", server_, reply.status, login_.quoted(words_in(reply.body), http));
  const bool is_failure = reply.status >= 500 || reply.status == 408;
  if (is_failure && request.method != "GET") throw outcome_unknown(request, complaint);
  if (!is_failure && reply.status != 429) return reply;
  const std::chrono::seconds pause(parse_number<std::uint16_t>(text_setting(reply.headers, "retry-after")).value_or(0));
  wait_out(std::min(pause, 10s), cancellation_);
  throw net::ConnectionError(complaint);
}

net::HttpReply Client::transmit(const net::HttpRequest& http, const Request& request) {
  static const Cancellation kNever;
  const bool is_change = request.method != "GET";
  try {
    return net::send(http, is_change ? kNever : cancellation_);
  } catch (const net::NotConnected& failure) {
    throw net::ConnectionError(fmt::format("{} cannot be reached: {}", server_, failure.what()));
  } catch (const net::ConnectionError& failure) {
    const std::string cause = fmt::format("{} gives no answer: {}", server_, failure.what());
    if (is_change) throw outcome_unknown(request, cause);
    throw net::ConnectionError(cause);
  } catch (const Error& error) {
    if (is_change) throw outcome_unknown(request, error.what());
    if (error.code() != ErrorCode::ServerRefused) throw;
    throw Error(error.code(), error.what(), Hint{fmt::format("check {} and ca.location", options_.key("uri"))});
  }
}

bool Client::list(Request request, const char* member, const std::function<void(const Json&)>& take) {
  constexpr std::size_t kMostNames = 1'000'000;
  if (const std::string size = text_setting(config(), "rest-page-size"); !size.empty()) {
    request.query["pageSize"] = size;
  }
  std::size_t count = 0;
  std::set<std::string> tokens;
  for (std::string token; tokens.empty() || !token.empty();) {
    if (!tokens.insert(token).second) throw bad_reply(request);
    request.query["pageToken"] = token;
    const Reply page = send(request);
    if (!page.is_success() && token.empty()) return false;
    if (!page.is_success()) throw Error(ErrorCode::ServerRefused, page.complaint);
    const Json& elements = member_of(page.json, member);
    if (!elements.is_array() && !elements.is_null()) throw bad_reply(request);
    for (const Json& element : elements) take(element);
    count += std::max<std::size_t>(elements.size(), 1);
    if (count > kMostNames) {
      throw storage::Purpose{request.verb, request.subject}.failure(
          ErrorCode::LimitExceeded, fmt::format("{} lists more than {} names", server_, kMostNames));
    }
    token = text_in(page.json, "next-page-token");
  }
  return true;
}

Error Client::bad_reply(const Request& request) const {
  return storage::Purpose{request.verb, request.subject}.failure(
      ErrorCode::ServerRefused, fmt::format("{} does not answer as an Iceberg REST catalog does", server_),
      fmt::format("check {} and prefix", options_.key("uri")));
}

Error Client::outcome_unknown(const Request& request, std::string_view cause) {
  return {ErrorCode::OutcomeUnknown,
          fmt::format("the request to {} {} may or may not have been carried out: {}", request.verb, request.subject,
                      cause),
          Hint{"look at the table or the catalog before you run the statement again"}};
}

}  // namespace dipper::iceberg::rest
