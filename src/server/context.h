#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/config.h"
#include "server/metrics.h"
#include "session/session.h"

namespace dipper::server {

/// Where a client has come from. A door's name is a constant.
struct Origin {
  std::string_view frontend;
  std::string address;
  /// Whether it runs on this machine, under the account that runs the server. Only a door without a login asks.
  bool is_servers_account = false;
};

/// The way in that every door shares. What it refers to must outlive it. Thread-safe.
struct ServerContext {
  /// For a user who has logged in, and may ask to act for a target. Throws Denied, or as USE does.
  [[nodiscard]] std::unique_ptr<session::Session> open_session(const Origin& origin, const std::string& user,
                                                               const std::string& target, NoticeSink notice = {}) const;
  /// For a door without a login. Throws Denied unless the client is the server's account, or everyone is admitted.
  void refuse_stranger(const Origin& origin) const;
  /// Logs and counts it.
  void note_refusal(const Origin& origin, const Error& reason) const;

  const Config& config;
  session::Service& service;
  Metrics& metrics;
};

}  // namespace dipper::server
