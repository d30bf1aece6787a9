#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/config/properties.h"
#include "common/error.h"

namespace dipper::net {

/// Where a principal's tickets come from.
struct KerberosSource {
  enum class Kind : std::uint8_t { Keytab, Password, TicketCache };

  Kind kind = Kind::TicketCache;
  /// Empty for the first in the keytab, or that of the cache. `_HOST` stands for this machine.
  std::string principal;
  /// The keytab's path, the password, or the cache's name, which is empty for the user's own.
  std::string secret;
  /// A `krb5.conf` that the whole process then reads before the system's.
  std::string configuration;
  /// Tickets are replaced this often, or sooner at 80% of their life.
  std::chrono::milliseconds refresh_interval = std::chrono::hours(1);
  // The settings that gave the principal and the secret, for messages.
  std::string principal_setting;
  std::string secret_setting;

  bool operator==(const KerberosSource&) const = default;
};

/// Puts this machine's canonical name in the place of `_HOST`.
std::string with_this_host(std::string principal);
/// Empty if `krb5.conf` has none.
std::string default_realm();
/// The name of the user's own, such as `FILE:/tmp/krb5cc_1000`.
std::string default_ticket_cache();
/// The first file that `KRB5_CONFIG` names, or empty if that is the system's.
std::string chosen_configuration();

/// Throws InvalidArgument if everyone can read a keytab, and gives a notice if its group can.
void check_keytab(const std::string& setting, const std::string& path, const NoticeSink& notice);

/// One principal's tickets, in a cache in memory that a thread keeps fresh. Thread-safe.
class KerberosLogin {
 public:
  /// Logs in. Throws InvalidArgument, ServerRefused or ServerUnreachable.
  KerberosLogin(KerberosSource source, const NoticeSink& notice);
  KerberosLogin(const KerberosLogin&) = delete;
  KerberosLogin& operator=(const KerberosLogin&) = delete;
  ~KerberosLogin();

  [[nodiscard]] const std::string& principal() const { return principal_; }
  /// Makes the calling thread's later GSSAPI calls use these tickets.
  void use_on_this_thread() const noexcept;
  /// Gets the ticket for a service unless the cache has it. Throws ConnectionError while the KDC cannot be reached, and
  /// otherwise as the constructor does.
  void fetch_ticket(const std::string& service, const std::string& host) const;

 private:
  class Tickets;

  void keep_fresh(const std::stop_token& stop, std::chrono::milliseconds pause);

  KerberosSource source_;
  std::unique_ptr<Tickets> tickets_;
  std::string principal_;
  std::string cache_name_;
  /// Guards the tickets and the failure.
  mutable std::mutex mutex_;
  /// Why the last refresh failed, if it did.
  std::optional<Error> failure_;
  std::jthread refresher_;
};

/// The login with which Dipper itself meets HDFS and a metastore: that of `dipper.kerberos.keytab` and
/// `dipper.kerberos.principal`, or else the user's ticket cache. The process keeps it. Throws as a login does.
const KerberosLogin& own_login(const Properties& settings);

}  // namespace dipper::net
