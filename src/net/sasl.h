#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/kerberos.h"

namespace dipper::net {

struct SaslIdentity {
  /// PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or GSSAPI.
  std::string mechanism;
  std::string user;
  std::string password;
  /// For GSSAPI: the first part of the server's principal, and the client's tickets.
  std::string service;
  std::shared_ptr<const KerberosLogin> kerberos;
  /// Whether the caller passes what follows the login through `wrap` and `unwrap`, so that a server may demand that.
  bool can_protect = false;
};

/// The client's side of one SASL login. With GSSAPI a step may wait for the KDC.
/// Calls throw SecurityError, or as `KerberosLogin::fetch_ticket` does. Not thread-safe.
class SaslClient {
 public:
  /// The identity must outlive it.
  SaslClient(const SaslIdentity& identity, std::string host);
  SaslClient(const SaslClient&) = delete;
  SaslClient& operator=(const SaslClient&) = delete;
  ~SaslClient();

  /// The first message to send.
  std::string start();
  /// The answer to a message from the server, or nothing once the login is complete.
  std::optional<std::string> step(std::string_view challenge);

  /// These serve once the login is complete. They take and give frames that begin with their length in 4 bytes.
  std::string wrap(std::string_view bytes);
  std::string unwrap(std::string_view frame);

 private:
  struct Exchange;

  std::string take(int status, const char* message, unsigned size);

  const SaslIdentity& identity_;
  std::string host_;
  std::unique_ptr<Exchange> exchange_;
  bool complete_ = false;
};

}  // namespace dipper::net
