#include "kafka/carried_login.h"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "common/config/property_file.h"
#include "common/os/memory_file.h"
#include "common/strings/json.h"
#include "kafka/login_settings.h"

namespace dipper::net {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoreFile, bytes, password, key_password, setting, password_setting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KerberosSource, kind, principal, secret, configuration, principal_setting,
                                   secret_setting)
}  // namespace dipper::net

namespace dipper::net::aws {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Keys, id, secret, token, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, given)
}  // namespace dipper::net::aws

namespace dipper::kafka {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Security::Tls, authorities, key, certificates, check)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Security::Sasl, mechanism, user, password, service, kerberos, oauth, aws, aws_region)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Security, tls, sasl)

namespace {

/// The members that may name a file, in a fixed order.
std::vector<std::string*> paths_in(Security& security) {
  std::vector<std::string*> paths;
  if (!security.sasl) return paths;
  if (auto& source = security.sasl->kerberos) {
    paths.push_back(&source->configuration);
    if (source->kind != net::KerberosSource::Kind::Password) paths.push_back(&source->secret);
  }
  Properties& oauth = security.sasl->oauth;
  if (const auto authorities = oauth.find("https.ca.location"); authorities != oauth.end()) {
    paths.push_back(&authorities->second);
  }
  return paths;
}

}  // namespace

std::string carry(const Security& security) {
  Security whole = security;
  if (whole.sasl && whole.sasl->kerberos) {
    net::KerberosSource& source = *whole.sasl->kerberos;
    if (source.secret.empty()) source.secret = net::default_ticket_cache();
    if (source.configuration.empty()) source.configuration = net::chosen_configuration();
  }
  if (whole.sasl && whole.sasl->aws) {
    whole.sasl->aws->given = net::aws::require_keys(*whole.sasl->aws, kMskMechanism)(Cancellation());
  }
  std::vector<std::optional<std::string>> files;
  for (const std::string* named : paths_in(whole)) {
    const std::string path = named->substr(named->starts_with("FILE:") ? 5 : 0);
    std::error_code is_no_file;
    files.emplace_back();
    if (std::filesystem::is_regular_file(path, is_no_file)) files.back() = read_setting_file("the login", path);
  }
  return to_cbor({{"security", whole}, {"files", files}});
}

Security unpack_carried(std::string_view bytes) {
  const auto json = nlohmann::json::from_cbor(bytes);
  Security security = json.at("security");
  auto file = json.at("files").begin();
  for (std::string* path : paths_in(security)) {
    if (!file->is_null()) *path = memory_file(*file);
    ++file;
  }
  return security;
}

}  // namespace dipper::kafka
