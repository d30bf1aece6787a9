#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "net/kerberos_service.h"
#include "net/peer.h"
#include "server/config.h"

namespace dipper::server::hive {

/// Thrift's SASL transport: a login by PLAIN or GSSAPI, then frames, which Kerberos may protect. Calls throw Error, or
/// as the peer does. Not thread-safe.
class SaslChannel {
 public:
  /// Logs the client in, or tells it why not. Without keys it takes a password. The peer must outlive it.
  SaslChannel(net::Peer& peer, const security::Logins& logins, const net::KerberosService* keys, Protection protection);

  [[nodiscard]] const security::Login& login() const { return *login_; }
  std::size_t read_some(std::span<char> into);
  void write(std::string_view bytes);

 private:
  void log_in_by_password(const security::Logins& logins);
  void log_in_by_kerberos(const security::Logins& logins, const net::KerberosService& keys);
  std::string read_frame(std::size_t max_bytes);
  std::string read_step();

  net::Peer& peer_;
  std::shared_ptr<const security::Login> login_;
  std::optional<net::KerberosAcceptor> kerberos_;
  Protection protection_;
  std::size_t max_wrapped_bytes_ = 0;
  std::string frame_;
  std::size_t taken_ = 0;
};

void refuse_login(net::Peer& peer, const Error& reason);

}  // namespace dipper::server::hive
