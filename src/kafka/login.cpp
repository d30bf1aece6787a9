#include "kafka/login.h"

#include <fmt/format.h>

#include <utility>

#include "common/strings/text.h"
#include "kafka/login_settings.h"
#include "net/bundle.h"

namespace dipper::kafka {

Login::Login(Security security, const NoticeSink& notice) : security_(std::move(security)) {
  if (const auto& tls = security_.tls) {
    if (tls->authorities) material_.authorities = net::trusted_certificates(*tls->authorities);
    if (tls->key) {
      material_.key = net::private_key(*tls->key);
      material_.certificates = net::certificate_chain(tls->certificates.value_or(*tls->key));
    }
    tls_.emplace(material_, tls->check);
  }
  if (const auto& sasl = security_.sasl) {
    sasl_ = {sasl->mechanism, sasl->user, sasl->password, sasl->service};
    if (sasl->kerberos) {
      sasl_->kerberos = std::make_shared<net::KerberosLogin>(*sasl->kerberos, notice);
      sasl_->user = sasl_->kerberos->principal();
    }
    // librdkafka would only retry a failure, and lose its hint.
    if (sasl->aws) net::aws::require_keys(*sasl->aws, kMskMechanism)(Cancellation());
  }
}

net::aws::MskToken Login::msk_token(std::string_view brokers, const Cancellation& cancellation) const {
  const Security::Sasl& sasl = security_.sasl.value();
  std::string region = net::aws::msk_region(split(brokers, ',')[0]);
  if (region.empty()) region = sasl.aws_region;
  if (!net::aws::is_region(region)) {
    throw Error(ErrorCode::BrokerRefused,
                fmt::format("cannot log in to Kafka at {}: {} needs the cluster's region", brokers, kMskMechanism),
                Hint{"set AWS_REGION, or the region in the AWS profile"});
  }
  return net::aws::sign_msk_token(net::aws::require_keys(sasl.aws.value(), kMskMechanism)(cancellation), region);
}

Properties Login::librdkafka_settings() const {
  Properties settings = security_.sasl ? security_.sasl->oauth : Properties();
  settings["security.protocol"] = security_.protocol();
  if (const auto& tls = security_.tls) {
    settings.insert({
        {"ssl.ca.pem", material_.authorities},
        {"ssl.ca.location", material_.authorities.empty() ? net::bundled_authorities() : ""},
        {"ssl.certificate.pem", material_.certificates},
        {"ssl.key.pem", material_.key},
        {"enable.ssl.certificate.verification", tls->check == net::PeerCheck::None ? "false" : "true"},
        {"ssl.endpoint.identification.algorithm", tls->check == net::PeerCheck::AuthorityAndHost ? "https" : "none"},
    });
  }
  if (sasl_) {
    settings.insert({
        {"sasl.mechanism", sasl_->mechanism},
        {sasl_->kerberos ? "sasl.kerberos.principal" : "sasl.username", sasl_->user},
        {"sasl.password", sasl_->password},
        {"sasl.kerberos.service.name", sasl_->service},
        {"sasl.kerberos.min.time.before.relogin", "0"},  // Otherwise it runs kinit.
    });
  }
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

std::string Login::advice(net::SecurityError::Cause cause) const {
  using Cause = net::SecurityError::Cause;
  switch (cause) {
    case Cause::UnknownAuthority:
      return "set ssl.truststore.location to a JKS, PKCS12 or PEM file with that authority's certificate";
    case Cause::WrongHost:
      return "reach the broker by a name in its certificate, or set ssl.endpoint.identification.algorithm to none";
    case Cause::BadCertificate:
      return "renew the broker's certificate, or check this machine's clock";
    case Cause::CertificateRefused:
      return "set ssl.keystore.location to a store with a key whose certificate the brokers trust";
    case Cause::Tls:
      return tls_ ? "check security.protocol and the port; Dipper speaks TLS 1.2 and 1.3"
                  : fmt::format("set security.protocol to {}", sasl_ ? "SASL_SSL" : "SSL or SASL_SSL");
    case Cause::Sasl:
      break;
  }
  if (uses_aws()) return "check the AWS identity and region, and that an IAM policy allows it kafka-cluster:Connect";
  if (uses_oauth()) return "check sasl.oauthbearer.token.endpoint.url, and the client's id, secret and scope";
  if (sasl_ && sasl_->kerberos) return "check sasl.kerberos.service.name, and the broker's log";
  return "check the user and the password in sasl.jaas.config, or sasl.username and sasl.password";
}

Error Login::explain(const net::SecurityError& failure, std::string_view broker) const {
  return {ErrorCode::BrokerRefused, fmt::format("cannot log in to Kafka at {}: {}", broker, failure.what()),
          Hint{advice(failure.cause())}};
}

Error Login::denied(std::string_view operation, std::string_view topic) const {
  if (uses_aws()) {
    return {ErrorCode::BrokerRefused,
            fmt::format("IAM's policies do not let this client {} topic '{}'", lower(operation), topic),
            Hint{"check the topic's name, and the kafka-cluster actions that the AWS identity has on the topic"}};
  }
  const std::string user = sasl_ && !sasl_->user.empty() ? excerpt(sasl_->user) : "this client";
  return {
      ErrorCode::BrokerRefused, fmt::format("Kafka's ACLs do not let {} {} topic '{}'", user, lower(operation), topic),
      Hint{fmt::format("{}have it granted with kafka-acls --add --operation {} --topic {}, or log in as another user "
                       "with {}",
                       operation == "Describe" ? "check the topic's name, " : "", operation, topic,
                       tls_ && !sasl_ ? "ssl.keystore.location" : "sasl.jaas.config")}};
}

}  // namespace dipper::kafka
