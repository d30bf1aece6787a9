#pragma once

#include <optional>
#include <string>

#include "common/config/properties.h"
#include "net/aws/keys.h"
#include "net/kerberos.h"
#include "net/key_store.h"
#include "net/tls.h"

namespace dipper::kafka {

/// What a table's login settings say, with the references in them resolved and the stores that they name read.
struct Security {
  struct Tls {
    /// Without one, the system's authorities are trusted.
    std::optional<net::StoreFile> authorities;
    /// The client's key and its certificates, which may lie apart.
    std::optional<net::StoreFile> key;
    std::optional<net::StoreFile> certificates;
    net::PeerCheck check = net::PeerCheck::AuthorityAndHost;

    bool operator==(const Tls&) const = default;
  };

  struct Sasl {
    /// As Kafka spells it.
    std::string mechanism;
    std::string user;
    std::string password;
    /// The first part of the brokers' principal.
    std::string service;
    std::optional<net::KerberosSource> kerberos;
    /// `sasl.oauthbearer.*`, under librdkafka's names.
    Properties oauth;
    /// For Amazon MSK: whose keys sign the OAUTHBEARER token, and the region of a broker whose name shows none.
    std::optional<net::aws::Identity> aws;
    std::string aws_region;

    bool operator==(const Sasl&) const = default;
  };

  std::optional<Tls> tls;
  std::optional<Sasl> sasl;

  /// From `ClientConfig::login`. Contacts nothing. Throws InvalidArgument, Unsupported or Storage.
  static Security read(const Properties& login);

  /// The value of `security.protocol`.
  [[nodiscard]] std::string protocol() const;
  bool operator==(const Security&) const = default;
};

}  // namespace dipper::kafka
