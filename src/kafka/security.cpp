#include "kafka/security.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <utility>

#include "common/config/property_file.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "kafka/carried_login.h"
#include "kafka/login_settings.h"
#include "net/aws/profile.h"
#include "net/http.h"
#include "net/jaas.h"

namespace dipper::kafka {
namespace {

using net::KerberosSource;

/// A value with the setting that gave it. Both are empty if none did.
struct Given {
  std::string setting;
  std::string value;

  explicit operator bool() const { return !value.empty(); }
};

Given first_given(const Properties& settings, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const std::string value(trim(find_property(settings, name).value_or("")));
    if (!value.empty()) return {std::string(name), resolve_references(name, value)};
  }
  return {};
}

std::string connector_key(std::string_view name) { return fmt::format("{}{}", kConnectorPrefix, name); }

Error missing_setting(std::string_view needing, std::string_view needed) {
  return {ErrorCode::InvalidArgument, fmt::format("{} needs {}", needing, needed),
          Hint{"give it with -X or -F, or after `kafka.consumer.` in SET or TBLPROPERTIES"}};
}

/// A folder stands for all the files in it, as `ssl.ca.location` allows.
std::string store_bytes(const Given& place) {
  const std::string path = place.value.substr(place.value.starts_with("file:/") ? 5 : 0);
  std::error_code no_folder;
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, no_folder)) {
    if (entry.is_regular_file(no_folder)) files.push_back(read_setting_file(place.setting, entry.path()));
  }
  return files.empty() ? read_setting_file(place.setting, path) : join(files, "\n");
}

std::optional<net::StoreFile> find_store(const Properties& login, std::initializer_list<std::string_view> texts,
                                         std::initializer_list<std::string_view> places, std::string_view password) {
  const Given text = first_given(login, texts);
  const Given place = text ? Given() : first_given(login, places);
  if (!text && !place) return std::nullopt;
  return net::StoreFile{.bytes = text ? text.value : store_bytes(place),
                        .password = first_given(login, {password}).value,
                        .setting = text ? text.setting : place.setting,
                        .password_setting = std::string(password)};
}

Security::Tls read_tls(const Properties& login) {
  for (const char* type : {"ssl.truststore.type", "ssl.keystore.type"}) {
    choice_property(login, type, {"JKS", "PKCS12", "PEM"});
  }
  Security::Tls tls;
  if (first_given(login, {"ssl.ca.location"}).value != "probe") {
    tls.authorities = find_store(login, {"ssl.truststore.certificates", "ssl.ca.pem"},
                                 {"ssl.truststore.location", "ssl.ca.location"}, "ssl.truststore.password");
  }
  tls.key = find_store(login, {"ssl.keystore.key", "ssl.key.pem"}, {"ssl.keystore.location", "ssl.key.location"},
                       "ssl.keystore.password");
  tls.certificates = find_store(login, {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
                                {"ssl.certificate.location"}, "ssl.keystore.password");
  if (tls.key) tls.key->key_password = first_given(login, {"ssl.key.password"}).value;
  if (tls.certificates && !tls.key) {
    throw missing_setting(tls.certificates->setting, "ssl.keystore.key or ssl.key.location");
  }

  if (choice_property(login, "ssl.endpoint.identification.algorithm", {"https", "none", ""}) != 0) {
    tls.check = net::PeerCheck::AccessControl;
  }
  if (!boolean_property(login, "enable.ssl.certificate.verification", true)) tls.check = net::PeerCheck::None;
  return tls;
}

/// A login module's options, and the client's settings that stand in for them.
class SaslSettings {
 public:
  explicit SaslSettings(const Properties& login) : login_(login) {
    const std::string line(trim(find_property(login, "sasl.jaas.config").value_or("")));
    const Given file = uses_connector() ? connector("kerberos.jaas") : Given();
    if (!line.empty()) {
      source_ = "sasl.jaas.config";
      module_ = net::parse_login_module(source_, is_reference(line) ? resolve_references(source_, line) : line);
    } else if (file) {
      const Given entry = connector("kerberos.jaas.entry.name");
      source_ = file.setting;
      module_ = net::find_login_module(source_, read_setting_file(source_, file.value),
                                       entry ? entry.value : "com.sun.security.jgss.initiate");
    }
  }

  [[nodiscard]] Security::Sasl read() const {
    Security::Sasl sasl{.mechanism = mechanism()};
    if (sasl.mechanism == "GSSAPI") {
      const Given service = option("serviceName", {"sasl.kerberos.service.name"});
      sasl.service = service ? service.value : "kafka";
      sasl.kerberos = kerberos();
    } else if (sasl.mechanism == "OAUTHBEARER" || sasl.mechanism == kMskMechanism) {
      // MSK takes either mechanism on the same port, and librdkafka speaks only this one.
      sasl.mechanism = "OAUTHBEARER";
      if (std::ranges::any_of(login_, [](const auto& each) { return asks_for_aws(each.first, each.second); })) {
        sasl.aws = aws_identity();
        sasl.aws_region = lower(net::aws::Profile(sasl.aws->profile).region());
      } else {
        sasl.oauth = oauth();
      }
    } else {
      sasl.service = "kafka";
      sasl.user = option("username", {"sasl.username"}).value;
      sasl.password = option("password", {"sasl.password"}).value;
      if (sasl.user.empty() || sasl.password.empty()) {
        throw missing_setting(sasl.mechanism,
                              "a user and a password, in sasl.jaas.config or as sasl.username and sasl.password");
      }
    }
    return sasl;
  }

  [[nodiscard]] bool uses_connector() const {
    return boolean_property(login_, connector_key("kerberos.enabled"), false);
  }

 private:
  [[nodiscard]] Given connector(std::string_view name) const { return first_given(login_, {connector_key(name)}); }

  [[nodiscard]] Given option(std::string_view name, std::initializer_list<std::string_view> settings = {}) const {
    const std::string value = find_property(module_.options, name).value_or("");
    if (value.empty()) return first_given(login_, settings);
    return {fmt::format("{} in {}", name, source_), resolve_references(source_, value)};
  }

  [[nodiscard]] std::string mechanism() const {
    const std::initializer_list<std::string_view> names{"GSSAPI",        "PLAIN",       "SCRAM-SHA-256",
                                                        "SCRAM-SHA-512", "OAUTHBEARER", kMskMechanism};
    const std::initializer_list<std::string_view> modules{"Krb5LoginModule",        "PlainLoginModule",
                                                          "ScramLoginModule",       "ScramLoginModule",
                                                          "OAuthBearerLoginModule", "IAMLoginModule"};
    if (!source_.empty() && std::ranges::count(modules, module_.name) == 0) {
      throw Error(
          ErrorCode::Unsupported, fmt::format("{} names a login module that would have to be loaded", source_),
          Hint{"use PlainLoginModule, ScramLoginModule, Krb5LoginModule, OAuthBearerLoginModule or IAMLoginModule"});
    }
    const std::size_t chosen = choice_property(login_, "sasl.mechanism", names);
    const bool is_kerberos = source_.empty() ? !login_.contains("sasl.username") : module_.name == *modules.begin();
    if (!login_.contains("sasl.mechanism") && !is_kerberos) {
      throw missing_setting("a login without Kerberos",
                            "sasl.mechanism: PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM");
    }
    const bool both_take_passwords = chosen >= 1 && chosen <= 3 && module_.options.contains("username");
    if (!source_.empty() && !both_take_passwords && module_.name != std::data(modules)[chosen]) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("sasl.mechanism is {}, but {} has a {}", std::data(names)[chosen], source_, module_.name),
                  Hint{"change one to suit the other"});
    }
    return std::string(std::data(names)[chosen]);
  }

  [[nodiscard]] KerberosSource kerberos() const {
    using Kind = KerberosSource::Kind;
    Given principal = option("principal", {"sasl.kerberos.principal"});
    const bool ignores_keytab = equals_ignoring_case(option("useKeyTab").value, "false");
    Given secret = ignores_keytab ? Given() : option("keyTab", {"sasl.kerberos.keytab"});
    KerberosSource source{.kind = secret ? Kind::Keytab : Kind::TicketCache};
    if (!secret) secret = option("ticketCache");
    if (uses_connector()) {
      const bool by_password =
          choice_property(login_, connector_key("kerberos.auth.mode"), {"KEYTAB", "USERPASSWORD"}) == 1;
      if (by_password || connector("keytab") || source_.empty()) {
        source.kind = by_password ? Kind::Password : Kind::Keytab;
        principal = required(by_password ? "kerberos.user" : "principal");
        secret = required(by_password ? "kerberos.password" : "keytab");
      }
    }
    const Given configuration = connector("kerberos.krb5");
    if (configuration) read_setting_file(configuration.setting, configuration.value);
    source.configuration = configuration.value;
    source.refresh_interval = std::chrono::milliseconds(integer_property(
        login_, connector_key("kerberos.ticket.renew.ms"), source.refresh_interval.count(), 1, INT64_C(1) << 40));
    source.principal = principal.value;
    source.principal_setting = principal ? principal.setting : "sasl.kerberos.principal";
    source.secret = secret.value;
    source.secret_setting = secret.setting;
    return source;
  }

  [[nodiscard]] Given required(std::string_view name) const {
    if (Given given = connector(name)) return given;
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is missing or empty", connector_key(name)),
                Hint{fmt::format("set it, or change {}", connector_key("kerberos.auth.mode"))});
  }

  [[nodiscard]] net::aws::Identity aws_identity() const {
    const std::string profile = option("awsProfileName").value;
    return {
        .given = {option("awsRoleAccessKeyId").value, option("awsRoleSecretAccessKey").value,
                  option("awsRoleSessionToken").value, "awsRoleAccessKeyId and awsRoleSecretAccessKey"},
        .profile = profile,
        .reads_environment = profile.empty(),
        .role = {option("awsRoleArn").value, option("awsRoleSessionName").value, option("awsRoleExternalId").value}};
  }

  [[nodiscard]] Properties oauth() const {
    constexpr std::string_view kUrl = "sasl.oauthbearer.token.endpoint.url";
    constexpr std::string_view kId = "sasl.oauthbearer.client.id";
    constexpr std::string_view kSecret = "sasl.oauthbearer.client.secret";
    Properties settings{{"sasl.oauthbearer.method", "oidc"}};
    const auto add = [&](std::string_view name, const Given& given) {
      if (given) settings.emplace(name, given.value);
    };
    add(kUrl, first_given(login_, {kUrl}));
    add(kId, option("clientId", {"sasl.oauthbearer.client.credentials.client.id", kId}));
    add(kSecret, option("clientSecret", {"sasl.oauthbearer.client.credentials.client.secret", kSecret}));
    add("sasl.oauthbearer.scope", option("scope", {"sasl.oauthbearer.scope"}));
    add("https.ca.location", first_given(login_, {"https.ca.location"}));
    constexpr std::string_view kExtension = "extension_";
    std::vector<std::string> extensions;
    for (const auto& [name, value] : module_.options) {
      if (name.starts_with(kExtension)) extensions.push_back(name.substr(kExtension.size()) + "=" + option(name).value);
    }
    add("sasl.oauthbearer.extensions", first_given(login_, {"sasl.oauthbearer.extensions"}));
    add("sasl.oauthbearer.extensions", {{}, join(extensions, ",")});
    for (const std::string_view name : {kUrl, kId, kSecret}) {
      if (!settings.contains(name)) throw missing_setting("OAUTHBEARER", name);
    }
    net::check_url(kUrl, settings.find(kUrl)->second);
    return settings;
  }

  const Properties& login_;
  /// The setting that gave the module. Empty if there is none.
  std::string source_;
  net::LoginModule module_;
};

}  // namespace

Security Security::read(const Properties& login) {
  if (const auto carried = login.find(kCarriedLogin); carried != login.end()) return unpack_carried(carried->second);
  const bool wants_kerberos = boolean_property(login, connector_key("kerberos.enabled"), false);
  const std::string protocol =
      upper(trim(find_property(login, "security.protocol").value_or(wants_kerberos ? "SASL_PLAINTEXT" : "")));
  Security security;
  if (protocol.ends_with("SSL")) security.tls = read_tls(login);
  if (protocol.starts_with("SASL")) security.sasl = SaslSettings(login).read();
  return security;
}

std::string Security::protocol() const { return fmt::format("{}{}", sasl ? "SASL_" : "", tls ? "SSL" : "PLAINTEXT"); }

}  // namespace dipper::kafka
