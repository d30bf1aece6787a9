#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace dipper::net {

/// A connection failed or closed. Another attempt may work.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// No connection was made, so the peer has not seen the request.
class NotConnected : public ConnectionError {
 public:
  using ConnectionError::ConnectionError;
};

class PeerClosed : public ConnectionError {
 public:
  PeerClosed() : ConnectionError("the peer closed the connection") {}
};

/// TLS or SASL failed in a way that another attempt will not mend. The caller knows which setting would.
class SecurityError : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    UnknownAuthority,
    WrongHost,
    /// The peer's has expired, or is unfit in another way.
    BadCertificate,
    /// The peer wants a certificate, or another one.
    CertificateRefused,
    Tls,
    Sasl,
  };

  SecurityError(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace dipper::net
