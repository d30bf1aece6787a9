#include "kafka/login_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/strings/text.h"

namespace dipper::kafka {
namespace {

constexpr auto kLoginSettings = std::to_array<std::string_view>({
    "enable.ssl.certificate.verification",
    "https.ca.location",
    "sasl.client.callback.handler.class",
    "sasl.jaas.config",
    "sasl.kerberos.keytab",
    "sasl.kerberos.principal",
    "sasl.kerberos.service.name",
    "sasl.login.callback.handler.class",
    "sasl.mechanism",
    "sasl.mechanisms",
    "sasl.oauthbearer.client.credentials.client.id",
    "sasl.oauthbearer.client.credentials.client.secret",
    "sasl.oauthbearer.client.id",
    "sasl.oauthbearer.client.secret",
    "sasl.oauthbearer.extensions",
    "sasl.oauthbearer.method",
    "sasl.oauthbearer.scope",
    "sasl.oauthbearer.token.endpoint.url",
    "sasl.password",
    "sasl.username",
    "security.protocol",
    "ssl.ca.location",
    "ssl.ca.pem",
    "ssl.certificate.location",
    "ssl.certificate.pem",
    "ssl.endpoint.identification.algorithm",
    "ssl.key.location",
    "ssl.key.password",
    "ssl.key.pem",
    "ssl.keystore.certificate.chain",
    "ssl.keystore.key",
    "ssl.keystore.location",
    "ssl.keystore.password",
    "ssl.keystore.type",
    "ssl.truststore.certificates",
    "ssl.truststore.location",
    "ssl.truststore.password",
    "ssl.truststore.type",
});

constexpr auto kCodeSettings = std::to_array<std::string_view>({
    "interceptor.classes",
    "metric.reporters",
    "plugin.library.paths",
    "sasl.client.callback.handler.class",
    "sasl.kerberos.kinit.cmd",
    "sasl.login.callback.handler.class",
    "sasl.login.class",
    "security.providers",
    "ssl.engine.factory.class",
    "ssl.engine.id",
    "ssl.engine.location",
    "ssl.providers",
});

constexpr std::string_view kLoginHandler = "sasl.login.callback.handler.class";
constexpr std::string_view kMskTokenHandler = "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler";

/// These classes only say where a login's token comes from.
bool is_built_in_handler(std::string_view name, std::string_view type) {
  if (name == "sasl.client.callback.handler.class") {
    return type == kMskTokenHandler || type == "software.amazon.msk.auth.iam.IAMClientCallbackHandler";
  }
  const bool is_for_oidc = type.starts_with("org.apache.kafka.") && type.ends_with(".OAuthBearerLoginCallbackHandler");
  return name == kLoginHandler && (is_for_oidc || type == kMskTokenHandler);
}

Properties settings_under(const Properties& properties, std::string_view prefix) {
  Properties found;
  for (const auto& [key, value] : properties) {
    if (!key.starts_with(prefix) || !is_login_setting(key.substr(prefix.size()))) continue;
    const std::string name = key.substr(prefix.size());
    found.emplace(name == "sasl.mechanisms" ? "sasl.mechanism" : name, value);
  }
  return found;
}

std::string_view without_prefix(std::string_view key) {
  return key.substr(starts_with_any(key, {kConsumerPrefix, kProducerPrefix}) ? kConsumerPrefix.size() : 0);
}

}  // namespace

bool is_login_property(std::string_view key) {
  return key.starts_with(kConnectorPrefix) || is_login_setting(without_prefix(key));
}

bool is_credential(std::string_view key) {
  return is_login_property(key) &&
         starts_with_any(without_prefix(key),
                         {kConnectorPrefix, "sasl.jaas.", "sasl.kerberos.keytab", "sasl.kerberos.principal",
                          "sasl.oauthbearer.client.", "sasl.password", "sasl.username", "ssl.certificate.", "ssl.key"});
}

bool asks_for_aws(std::string_view key, std::string_view value) {
  const std::string_view name = without_prefix(key);
  if (name == kLoginHandler) return trim(value) == kMskTokenHandler;
  return (name == "sasl.mechanism" || name == "sasl.mechanisms") && equals_ignoring_case(trim(value), kMskMechanism);
}

bool is_login_setting(std::string_view name) { return std::ranges::binary_search(kLoginSettings, name); }

void refuse_code_setting(std::string_view key, std::string_view value) {
  const std::string_view name = without_prefix(key);
  if (!std::ranges::binary_search(kCodeSettings, name)) return;
  if (trim(value).empty() || is_built_in_handler(name, trim(value))) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be set: it would run a command or load code", key),
              Hint{"remove it; Dipper logs in by itself, as docs/logins.md shows"});
}

void fill_settings(Properties& own, Properties others) {
  for (const std::string_view prefix : {std::string_view(), kConsumerPrefix, kProducerPrefix}) {
    const auto has = [&](std::string_view name) { return own.contains(fmt::format("{}{}", prefix, name)); };
    if (has("sasl.username") || has("sasl.kerberos.principal")) others.erase(fmt::format("{}sasl.jaas.config", prefix));
  }
  own.merge(others);
}

Properties login_settings(const Properties& properties, std::string_view prefix) {
  if (!trim(find_property(properties, "hive.kafka.ssl.credential.keystore").value_or("")).empty()) {
    throw Error(ErrorCode::Unsupported, "hive.kafka.ssl.credential.keystore names a store that only Hadoop can open",
                Hint{"unset it, and set kafka.consumer.ssl.truststore.location and .password, which may be "
                     "${file:PATH} or ${env:NAME}"});
  }
  Properties login = settings_under(properties, prefix);
  fill_settings(login, settings_under(properties, kConsumerPrefix));
  for (const auto& [key, value] : properties) {
    if (key.starts_with(kConnectorPrefix) || (key.starts_with("ssl.") && is_login_setting(key))) {
      login.emplace(key, value);
    }
  }
  choice_property(login, "security.protocol", {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"});
  return login;
}

}  // namespace dipper::kafka
