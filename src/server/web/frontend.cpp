#include "server/web/frontend.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "server/web/assets.h"
#include "server/web/listings.h"
#include "server/web/query.h"
#include "server/web/site.h"

namespace dipper::server::web {
namespace {

constexpr std::string_view kApi = "/api/v1/";

struct Route {
  std::string_view method;
  std::string_view name;
  /// Those of the URL beside the ones that every route takes, with spaces between. One that ends in `:` is a prefix.
  std::string_view parameters;
  std::function<HttpReply(const Call&)> answer;
};

/// Stops a request when its client hangs up or its login ends.
struct Watch {
  using Callback = std::stop_callback<std::function<void()>>;

  Watch(const net::Peer& peer, std::shared_ptr<const security::Login> of)
      : login(std::move(of)),
        on_hang_up(peer.gone(), [this] { stop.request_stop(); }),
        on_logins_end(login->ended(), [this] { stop.request_stop(); }) {}

  std::shared_ptr<const security::Login> login;
  std::stop_source stop;
  Callback on_hang_up;
  Callback on_logins_end;
};

HttpReply failure(const Error& error, int status) { return json_reply({{"error", error_object(error)}}, status); }

void check_parameters(const HttpRequest& request, const Route& route) {
  std::vector<std::string> known{"session", "database", "doAs"};
  for (const std::string_view name : split(route.parameters, ' ')) {
    if (!name.empty()) known.emplace_back(name);
  }
  for (const auto& [name, value] : request.parameters) {
    const std::size_t colon = name.find(':');
    if (std::ranges::count(known, colon == std::string::npos ? name : name.substr(0, colon + 1)) > 0) continue;
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} takes no parameter {}", request.path, excerpt(name)),
                suggest(name, known, "it takes " + join(known, ", ")));
  }
}

HttpReply no_route(const HttpRequest& request, std::span<const Route> routes) {
  std::vector<std::string> listed;
  int status = 404;
  for (const Route& route : routes) {
    listed.push_back(fmt::format("{} {}{}", route.method, kApi, route.name));
    if (request.path.substr(kApi.size()) == route.name) status = 405;
  }
  const std::string asked = request.method + " " + request.path;
  return failure({ErrorCode::UnknownName, fmt::format("there is no route {}", excerpt(asked)),
                  Hint{"the routes are " + join(listed, ", ")}},
                 status);
}

HttpReply describe_session(const Call& call, const Config& config) {
  const bool is_kerberos = config.logins.kind() == security::Authentication::Kerberos;
  const char* login = is_kerberos ? "kerberos" : "password";
  return json_reply({{"user", call.session->user().name},
                     {"database", call.session->database()},
                     {"login", config.logins.is_open() ? "none" : login},
                     {"version", DIPPER_VERSION}});
}

}  // namespace

// A browser keeps cookies by their host alone, so the name tells two servers on one apart.
Frontend::Frontend(const ServerContext& server)
    : server_(server),
      login_(server.config, fmt::format("dipper.login.{}", server.config.web_port)),
      sessions_(server),
      lags_(server) {}

void Frontend::serve(net::Peer& peer, const Origin& origin) {
  const Config& config = server_.config;
  const auto for_reader = std::chrono::duration_cast<std::chrono::milliseconds>(config.jobs.idle);
  serve_http(peer, {config.login_timeout, config.login_timeout, for_reader}, [&](const HttpRequest& request) {
    HttpReply reply = answer(request, peer, origin);
    confine(reply);
    return reply;
  });
}

HttpReply Frontend::answer(const HttpRequest& request, const net::Peer& peer, const Origin& origin) {
  if (request.path == "/healthz" || request.path == "/readyz" || request.path == "/metrics") {
    return answer_monitor(request);
  }
  const bool is_for_api = request.path.starts_with(kApi);
  try {
    if (server_.config.logins.is_open()) server_.refuse_stranger(origin);
    check_protection(peer);
    check_host(request, server_.config);
    if (is_for_api) check_origin(request, server_.config);
  } catch (const Error& error) {
    server_.note_refusal(origin, error);
    return failure(error, 403);
  }
  if (!is_for_api) {
    const std::optional<Asset> asset = find_asset(request.path);
    if (!asset) {
      return {404, "this port serves the console at /, its API under /api/v1/, /healthz, /readyz and /metrics\n"};
    }
    if (!request.only_reads()) return {405, "only GET is served here\n"};
    return {200, std::string(asset->bytes), std::string(asset->type)};
  }

  Properties owed;
  std::shared_ptr<const security::Login> login;
  try {
    login = log_in(request, origin, owed);
  } catch (const Error& error) {
    if (request.headers.contains("authorization")) server_.note_refusal(origin, error);
    HttpReply reply = failure(error, error.code() == ErrorCode::Denied ? 401 : 503);
    // A browser would ask for the password itself, over the console's own form.
    const bool has_form = request.headers.contains("x-requested-with") && login_.challenge() != "Negotiate";
    reply.headers["WWW-Authenticate"] = has_form ? "Form" : login_.challenge();
    return reply;
  }
  HttpReply reply = call_api(request, peer, origin, login);
  reply.headers.merge(owed);
  return reply;
}

HttpReply Frontend::answer_monitor(const HttpRequest& request) {
  if (!request.only_reads()) return {405, "only GET is served here\n"};
  if (request.path == "/metrics") {
    return {200, server_.metrics.page(server_.service.jobs()), "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (is_draining_) return {503, "draining\n"};
  return request.path == "/readyz" ? readiness_.answer(request) : HttpReply{200, "ok\n"};
}

/// Rows must not cross the network less protected than they do on the other ports.
void Frontend::check_protection(const net::Peer& peer) const {
  const Config& config = server_.config;
  if (config.tls && !peer.has_tls()) {
    throw Error(ErrorCode::Denied, "the console and its API need TLS", Hint{"use https://"});
  }
  if (config.needs_tls_beyond_binary()) {
    throw Error(ErrorCode::Denied, "hive.server2.thrift.sasl.qop protects only the binary transport",
                Hint{"set hive.server2.use.SSL to open the console and its API"});
  }
}

std::shared_ptr<const security::Login> Frontend::log_in(const HttpRequest& request, const Origin& origin,
                                                        Properties& reply_headers) {
  if (!request.headers.contains("authorization")) {
    if (auto login = login_.by_cookie(request)) return login;
    if (server_.config.logins.is_open()) return std::make_shared<security::Login>("anonymous");
  }
  return login_.by_credentials(request, origin.address, reply_headers);
}

HttpReply Frontend::call_api(const HttpRequest& request, const net::Peer& peer, const Origin& origin,
                             const std::shared_ptr<const security::Login>& login) try {
  const auto given = [&](std::string_view name) { return find_property(request.parameters, name).value_or(""); };
  const auto log_out = [&](const Call& /*call*/) {
    sessions_.close(login->user(), given("session"));
    return HttpReply{200, "{}\n", "application/json", {{"Set-Cookie", login_.log_out(request)}}};
  };
  const std::vector<Route> routes{
      {"POST", "query", "format limit read_only hiveconf: hivevar:", answer_query},
      {"POST", "complete", "", complete_word},
      {"GET", "session", "", [&](const Call& call) { return describe_session(call, server_.config); }},
      {"POST", "logout", "", log_out},
      {"GET", "databases", "", list_databases},
      {"GET", "tables", "in", list_tables},
      {"GET", "table", "in name", describe_table},
      {"GET", "topics", "", list_topics},
      {"GET", "jobs", "", list_jobs},
      {"GET", "log", "job", show_job_log},
      {"GET", "pipes", "", [&](const Call& call) { return list_pipes(call, lags_); }},
      {"GET", "indexes", "", list_indexes},
  };
  const auto route = std::ranges::find_if(routes, [&](const Route& each) {
    return request.method == each.method && request.path.substr(kApi.size()) == each.name;
  });
  if (route == routes.end()) return no_route(request, routes);
  check_parameters(request, *route);
  const auto watch = std::make_shared<Watch>(peer, login);
  const Call call{request, sessions_.find(origin, login, given("doAs"), given("session")), watch->stop.get_token()};
  if (!given("database").empty()) call.session->use(given("database"));
  HttpReply reply = route->answer(call);
  // Rows that are still to come need their session, and must still stop.
  if (reply.stream) {
    reply.stream = [session = call.session, watch, rest = reply.stream](const HttpWrite& write) { rest(write); };
  }
  return reply;
} catch (const Error& error) {
  return failure(error, status_of(error));
}

}  // namespace dipper::server::web
