#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"
#include "kafka/security.h"
#include "net/address.h"
#include "net/aws/msk.h"
#include "net/errors.h"
#include "net/sasl.h"
#include "net/tls.h"

namespace dipper::kafka {

/// One identity towards a cluster, with its stores opened and its Kerberos tickets kept fresh. The direct reader and
/// librdkafka both take it from here. Thread-safe.
class Login {
 public:
  /// May contact a KDC, or one of AWS's services. Throws Error.
  Login(Security security, const NoticeSink& notice);

  [[nodiscard]] const Security& security() const { return security_; }
  // Each is null if the protocol has no such part.
  [[nodiscard]] const net::TlsContext* tls() const { return tls_ ? &*tls_ : nullptr; }
  [[nodiscard]] const net::SaslIdentity* sasl() const { return sasl_ ? &*sasl_ : nullptr; }
  /// Whether the token comes from an OIDC provider. Only librdkafka can log in so.
  [[nodiscard]] bool uses_oauth() const { return security_.sasl && !security_.sasl->oauth.empty(); }
  [[nodiscard]] bool uses_aws() const { return security_.sasl && security_.sasl->aws; }
  /// A new token for Amazon MSK's brokers, of which `brokers` lists one or more. Needs `uses_aws`. Throws Error.
  [[nodiscard]] net::aws::MskToken msk_token(std::string_view brokers, const Cancellation& cancellation) const;
  /// They hold secrets.
  [[nodiscard]] Properties librdkafka_settings() const;

  /// The failure, with the setting that mends it.
  [[nodiscard]] Error explain(const net::SecurityError& failure, std::string_view broker) const;
  /// The error for an operation, as kafka-acls names it, that the brokers do not allow on a topic.
  [[nodiscard]] Error denied(std::string_view operation, std::string_view topic) const;

 private:
  [[nodiscard]] std::string advice(net::SecurityError::Cause cause) const;

  Security security_;
  net::TlsMaterial material_;
  std::optional<net::TlsContext> tls_;
  std::optional<net::SaslIdentity> sasl_;
};

}  // namespace dipper::kafka
