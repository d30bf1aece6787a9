#include "server/config.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <thread>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/config/property_file.h"
#include "common/strings/text.h"
#include "net/key_store.h"
#include "net/listener.h"
#include "security/access_control.h"
#include "settings/server.h"

namespace dipper::server {
namespace {

std::set<std::string> own_names_of(const Properties& settings) {
  std::array<char, HOST_NAME_MAX + 1> machine{};
  gethostname(machine.data(), HOST_NAME_MAX);
  std::set<std::string> names{"localhost", lower(machine.data())};
  for (const settings::Text* hosts : {&settings::kBindHost, &settings::kWebHosts}) {
    for (const std::string& name : list_of(hosts->read(settings))) {
      names.insert(lower(net::Address::parse(name, 0).value_or(net::Address{name}).host));
    }
  }
  return names;
}

std::optional<net::TlsContext> tls_of(const Properties& settings) {
  constexpr const char* kPathKey = "hive.server2.keystore.path";
  constexpr const char* kPasswordKey = "hive.server2.keystore.password";
  if (!boolean_property(settings, "hive.server2.use.SSL", false)) return std::nullopt;
  const std::string path = text_setting(settings, kPathKey);
  if (path.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("hive.server2.use.SSL needs {}", kPathKey),
                Hint{"give a JKS, PKCS12 or PEM file with the key and its certificate"});
  }
  const net::StoreFile store{.bytes = read_setting_file(kPathKey, path),
                             .password = secret_setting(settings, kPasswordKey),
                             .setting = kPathKey,
                             .password_setting = kPasswordKey};
  return net::TlsContext({.certificates = net::certificate_chain(store), .key = net::private_key(store)},
                         net::PeerCheck::None);
}

std::string address_of(const Properties& settings, const security::Logins& logins) {
  const std::string host = settings::kBindHost.read(settings);
  const std::vector<std::string> addresses = net::addresses_of(std::string(trim(host, "[]")));
  if (addresses.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is no address or known host", excerpt(host)),
                Hint{"check --bind"});
  }
  const auto short_form =
      std::ranges::find_if(addresses, [](const std::string& each) { return each.find(':') == std::string::npos; });
  std::string address = short_form == addresses.end() ? addresses[0] : *short_form;
  if (logins.is_open() && !net::is_loopback(address) && !settings::kAllowUnauthenticated.read(settings)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("anyone who can reach {} could log in under any name", address),
                Hint{"set hive.server2.authentication to KERBEROS, LDAP or FILE, or "
                     "dipper.server.allow.unauthenticated to true"});
  }
  return address;
}

/// A metastore's client that does not log in can claim any name.
void check_open_metastore(const Properties& settings, const std::string& address) {
  const Hint hint{
      "set hive.metastore.sasl.enabled, hive.metastore.kerberos.principal and hive.metastore.kerberos.keytab.file"};
  if (security::AccessControl::wants_grants(settings)) {
    throw Error(ErrorCode::InvalidArgument, "rights are checked, so the metastore's port needs Kerberos", hint);
  }
  if (net::is_loopback(address) || settings::kAllowUnauthenticated.read(settings)) return;
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("anyone who can reach {} could drop any table through the metastore's port", address),
              Hint{hint.text + "; or dipper.server.allow.unauthenticated to true"});
}

/// Of several, which Hadoop allows, the first counts.
Protection rpc_protection(const Properties& settings) {
  const std::string key = "hadoop.rpc.protection";
  const std::string all = text_setting(settings, key, "authentication");
  return static_cast<Protection>(
      choice_property({{key, all.substr(0, all.find(','))}}, key, {"authentication", "integrity", "privacy"}));
}

session::Jobs::Options job_options(const Properties& settings) {
  const std::size_t running = settings::kMaxRunning.count(settings);
  return {.running = running > 0 ? running : std::max(4U, std::thread::hardware_concurrency()),
          .queued = settings::kMaxQueued.count(settings),
          .short_rows = settings::kShortQueryRows.count(settings),
          .idle = settings::kIdleOperationTimeout.read(settings),
          .listed = settings::kJobsListedTime.read(settings)};
}

}  // namespace

Config::Config(const Properties& settings, const NoticeSink& notice)
    : session_settings(settings, execution::Settings::Secrets::Withheld),
      database(settings::kServerDatabase.read(settings)),
      logins(settings, notice),
      admits_everyone(settings::kAllowUnauthenticated.read(settings)),
      protection(static_cast<Protection>(
          choice_property(settings, "hive.server2.thrift.sasl.qop", {"auth", "auth-int", "auth-conf"}))),
      tls(tls_of(settings)),
      address(address_of(settings, logins)),
      own_names(own_names_of(settings)),
      http_path(trim(settings::kHttpPath.read(settings), "/*")),
      max_connections(settings::kMaxWorkerThreads.read(settings)),
      default_fetch_rows(settings::kDefaultFetchSize.read(settings)),
      max_fetch_rows(settings::kMaxFetchSize.read(settings)),
      login_timeout(settings::kLoginTimeout.read(settings)),
      idle_timeout(settings::kIdleSessionTimeout.read(settings)),
      drain_timeout(settings::kGracefulStopTimeout.read(settings)),
      lag_interval(settings::kWebLagInterval.read(settings)),
      jobs(job_options(settings)) {
  for (std::string& name : list_of(settings::kAdministrators.read(settings))) {
    admins.insert(std::move(name));
  }

  const auto port = [&](const settings::Number& key) { return static_cast<std::uint16_t>(key.read(settings)); };
  enum Mode : std::uint8_t { Binary, Http, All };
  const std::size_t mode = settings::kTransportMode.index(settings);
  if (mode != Http) binary_port = port(settings::kThriftPort);
  if (mode != Binary) http_port = port(settings::kHttpPort);
  if (settings::kServerPort.is_given(settings)) (mode == Http ? http_port : binary_port) = port(settings::kServerPort);
  pg_port = port(settings::kPgPort);
  web_port = port(settings::kWebuiPort);
  metastore_port = port(settings::kMetastorePort);
  if (logins.metastore_service() != nullptr) {
    metastore_protection = rpc_protection(settings);
  } else if (metastore_port != 0) {
    check_open_metastore(settings, address);
  }

  const bool is_kerberos = logins.kind() == security::Authentication::Kerberos;
  if (needs_tls_beyond_binary() && (pg_port != 0 || http_port != 0)) {
    throw Error(ErrorCode::InvalidArgument, "hive.server2.thrift.sasl.qop protects only the binary transport",
                Hint{"set hive.server2.use.SSL to protect HTTP and the PostgreSQL port too"});
  }
  if (!logins.is_open() && !is_kerberos && !tls && !net::is_loopback(address) &&
      !settings::kAllowPlaintextPasswords.read(settings)) {
    throw Error(
        ErrorCode::InvalidArgument, fmt::format("passwords would cross the network to {} unprotected", address),
        Hint{"set hive.server2.use.SSL; or, behind a proxy that has TLS, dipper.server.allow.plaintext.passwords"});
  }
}

bool Config::needs_tls_beyond_binary() const {
  return logins.kind() == security::Authentication::Kerberos && protection != Protection::None && !tls;
}

Error too_many(std::string_view things, const Config& config) {
  return {ErrorCode::Busy, fmt::format("the server has its limit of {} {}", config.max_connections, things),
          Hint{"try again later, or raise hive.server2.thrift.max.worker.threads"}};
}

}  // namespace dipper::server
