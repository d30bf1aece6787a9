#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "common/config/properties.h"
#include "execution/settings.h"
#include "net/tls.h"
#include "security/logins.h"
#include "session/jobs.h"

namespace dipper::server {

/// The size limits for a message before and after the client has logged in.
inline constexpr std::size_t kMaxLoginBytes = std::size_t{128} << 10;
inline constexpr std::size_t kMaxMessageBytes = std::size_t{16} << 20;

/// What Kerberos protects after the login. The values are in the order of SASL's bits.
enum class Protection : std::uint8_t { None, Integrity, Privacy };

/// The server's settings, checked.
struct Config {
  /// `settings` is the result of `execution::server_settings`. Throws InvalidArgument, UnknownName or Storage.
  Config(const Properties& settings, const NoticeSink& notice);

  /// Whether Kerberos protects Hive's binary transport, and nothing protects the other ports.
  [[nodiscard]] bool needs_tls_beyond_binary() const;

  /// What each session starts with.
  execution::Settings session_settings;
  std::string database;
  security::Logins logins;
  /// `dipper.server.allow.unauthenticated`
  bool admits_everyone;
  std::set<std::string> admins;
  Protection protection;
  Protection metastore_protection = Protection::None;
  std::optional<net::TlsContext> tls;

  /// The numeric IP address to listen on.
  std::string address;
  /// The host names by which a browser may reach the web port, in lower case.
  std::set<std::string> own_names;
  // A port of 0 is not opened.
  std::uint16_t binary_port = 0;
  std::uint16_t http_port = 0;
  std::uint16_t pg_port = 0;
  std::uint16_t web_port = 0;
  std::uint16_t metastore_port = 0;
  /// Without leading or trailing slashes.
  std::string http_path;

  /// The limit for each port.
  std::size_t max_connections;
  std::int64_t default_fetch_rows;
  std::int64_t max_fetch_rows;
  std::chrono::milliseconds login_timeout;
  std::chrono::milliseconds idle_timeout;
  std::chrono::milliseconds drain_timeout;
  std::chrono::milliseconds lag_interval;
  session::Jobs::Options jobs;
};

/// The error for a frontend that has reached its limit of connections or sessions.
Error too_many(std::string_view things, const Config& config);

}  // namespace dipper::server
