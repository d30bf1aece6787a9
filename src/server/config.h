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

/// The longest message before a client has logged in, and afterwards.
inline constexpr std::size_t kMaxLoginBytes = std::size_t{128} << 10;
inline constexpr std::size_t kMaxMessageBytes = std::size_t{16} << 20;

/// What Kerberos protects after the login, in the order of its bits in SASL.
enum class Protection : std::uint8_t { None, Integrity, Privacy };

/// The server's settings, checked.
struct Config {
  /// For what `execution::server_settings` gives. Throws InvalidArgument, UnknownName or Storage.
  Config(const Properties& settings, const NoticeSink& notice);

  /// Whether Kerberos protects Hive's binary transport, and nothing protects the other doors.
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

  /// Numeric.
  std::string address;
  /// By which a browser may reach the web port, in lower case.
  std::set<std::string> own_names;
  // 0 is a closed door.
  std::uint16_t binary_port = 0;
  std::uint16_t http_port = 0;
  std::uint16_t pg_port = 0;
  std::uint16_t web_port = 0;
  std::uint16_t metastore_port = 0;
  /// Without slashes around it.
  std::string http_path;

  /// At each door.
  std::size_t max_connections;
  std::int64_t default_fetch_rows;
  std::int64_t max_fetch_rows;
  std::chrono::milliseconds login_timeout;
  std::chrono::milliseconds idle_timeout;
  std::chrono::milliseconds drain_timeout;
  std::chrono::milliseconds lag_interval;
  session::Jobs::Options jobs;
};

/// Why a door takes no more connections, or no more sessions.
Error too_many(std::string_view things, const Config& config);

}  // namespace dipper::server
