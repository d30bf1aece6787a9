#pragma once

#include <functional>
#include <list>
#include <string_view>

#include "net/listener.h"
#include "server/context.h"
#include "server/greeting.h"
#include "server/hive/frontend.h"
#include "server/postgres/frontend.h"
#include "server/web/frontend.h"

namespace dipper::server {

/// The ports that the settings name, and their connections. The server context must outlive this object.
class Frontends {
 public:
  /// Opens Hive's port last, so that all ports are open once Hive's port answers. Throws InvalidArgument.
  explicit Frontends(const ServerContext& server);

  /// Frees what idle clients hold. Call several times a second.
  void enforce_timeouts();
  /// Closes all ports except the web port, which reports the draining. Open connections stay open.
  void begin_draining();

 private:
  void open(std::string_view name, std::uint16_t port, Protocol protocol,
            std::function<void(net::Peer&, const Origin&)> serve);
  [[nodiscard]] bool has_login(std::string_view frontend) const;
  void greet(net::Peer& peer, const Origin& origin, Protocol protocol, bool is_past_limit) const;

  const ServerContext& server_;
  hive::Frontend hive_;
  postgres::Frontend postgres_;
  web::Frontend web_;
  /// The web port's listener is first, if that port is open.
  std::list<net::Listener> listeners_;
};

}  // namespace dipper::server
