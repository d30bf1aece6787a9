#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/config.h"
#include "server/metrics.h"
#include "session/session.h"

namespace dipper::server {

/// Where a client has come from. `frontend` refers to a string constant.
struct Origin {
  std::string_view frontend;
  std::string address;
  /// Whether the client runs on this machine under the server's account. Set only on a port without a login.
  bool is_servers_account = false;
};

/// What all frontends share. The config, the service and the metrics must outlive the context. Thread-safe.
struct ServerContext {
  /// Opens a session for a logged-in user, who may ask to act for `target`. Throws Denied, or as USE does.
  [[nodiscard]] std::unique_ptr<session::Session> open_session(const Origin& origin, const std::string& user,
                                                               const std::string& target, NoticeSink notice = {}) const;
  /// For a port without a login. Throws Denied unless the client is the server's account, or everyone is admitted.
  void refuse_stranger(const Origin& origin) const;
  /// Logs and counts a refused client.
  void note_refusal(const Origin& origin, const Error& reason) const;

  const Config& config;
  session::Service& service;
  Metrics& metrics;
};

}  // namespace dipper::server
