#pragma once

#include "server/config.h"
#include "server/http.h"

/// Keeps other sites' pages from using a browser, and its user's login, to reach the console.
namespace dipper::server::web {

/// Throws Denied if the request's host is not a known name of this server. This stops DNS rebinding, in which another
/// site points its own name at this server.
void check_host(const HttpRequest& request, const Config& config);
/// Throws Denied if a browser says that another site's page made the request.
void check_origin(const HttpRequest& request, const Config& config);
/// Adds the headers that confine the reply in a browser.
void confine(HttpReply& reply);

}  // namespace dipper::server::web
