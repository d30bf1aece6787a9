#include "server/web/site.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "common/strings/text.h"
#include "net/address.h"

namespace dipper::server::web {
namespace {

std::string host_in(std::string_view place) {
  return lower(trim_end(net::Address::parse(place, 0).value_or(net::Address()).host, "."));
}

bool is_numeric(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

}  // namespace

void check_host(const HttpRequest& request, const Config& config) {
  const std::string host = host_in(request.header("host"));
  if (is_numeric(host) || config.own_names.contains(host)) return;
  throw Error(ErrorCode::Denied, fmt::format("this server is not known by the name {}", excerpt(host)),
              Hint{"add it to dipper.server.web.hosts"});
}

void check_origin(const HttpRequest& request, const Config& config) {
  const std::string origin = request.header("origin");
  const std::string site = request.header("sec-fetch-site");
  const auto is_own = [&](std::string_view scheme) {
    return equals_ignoring_case(origin, fmt::format("{}://{}", scheme, request.header("host")));
  };
  // A proxy may have taken TLS off, so the browser's scheme is known only where the server has it too.
  const bool has_own_origin = origin.empty() || is_own("https") || (!config.tls && is_own("http"));
  if (has_own_origin && (site.empty() || site == "same-origin" || site == "none")) return;
  throw Error(ErrorCode::Denied, "the request comes from another site's page",
              Hint{"a proxy must pass the Host header on as it is"});
}

void confine(HttpReply& reply) {
  reply.headers.insert({
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
       "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
      {"Cache-Control", "no-store"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"Referrer-Policy", "same-origin"},
  });
}

}  // namespace dipper::server::web
