#include "net/kerberos.h"

#include <fmt/format.h>
#include <gssapi/gssapi_krb5.h>
#include <krb5.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <type_traits>
#include <utility>

#include "common/config/environment.h"
#include "common/config/hadoop_settings.h"
#include "common/config/property_file.h"
#include "common/handle.h"
#include "common/strings/text.h"
#include "net/errors.h"
#include "settings/files.h"

namespace dipper::net {
namespace {

using namespace std::chrono_literals;
using SourceKind = KerberosSource::Kind;

// NOLINTBEGIN(concurrency-mt-unsafe): GSSAPI takes its configuration from this variable alone. It is added before any
// thread runs, and replacing a value that exists moves nothing that another thread may be reading.
constexpr const char* kSystemConfiguration = "/etc/krb5.conf";
constexpr const char* kConfigurationVariable = "KRB5_CONFIG";
[[maybe_unused]] const int kVariableAdded = setenv(kConfigurationVariable, kSystemConfiguration, 0);

void add_configuration(const std::string& path) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::string known = environment_variable(kConfigurationVariable);
  if (std::ranges::count(split(known, ':'), path) == 0) setenv(kConfigurationVariable, (path + ":" + known).c_str(), 1);
}
// NOLINTEND(concurrency-mt-unsafe)

/// Owns what a krb5 call gives through a pointer, and releases it with the context, which must outlive it.
template <typename T, auto release>
class Owned {
 public:
  explicit Owned(krb5_context context) : context_(context) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if constexpr (std::is_pointer_v<T>) {
      if (value != nullptr) release(context_, value);
    } else {
      release(context_, &value);
    }
  }

  T value{};

 private:
  krb5_context context_;
};

using Principal = Owned<krb5_principal, krb5_free_principal>;
using Ticket = Owned<krb5_creds, krb5_free_cred_contents>;
using Keytab = Owned<krb5_keytab, krb5_kt_close>;
using Context = Handle<std::remove_pointer_t<krb5_context>, krb5_free_context>;

Context new_context() {
  krb5_context context = nullptr;
  if (const krb5_error_code code = krb5_init_context(&context)) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("cannot read Kerberos's configuration: {}", error_message(code)), Hint{"check krb5.conf"});
  }
  return Context(context);
}

}  // namespace

/// The calls to krb5. Not thread-safe.
class KerberosLogin::Tickets {
 public:
  explicit Tickets(const KerberosSource& source) : source_(source) {
    check(krb5_cc_new_unique(context(), "MEMORY", nullptr, &cache_.value));
    if (source.kind == SourceKind::Keytab) {
      check(krb5_kt_resolve(context(), ("FILE:" + source.secret).c_str(), &keytab_.value));
    }
    choose_client();
  }

  [[nodiscard]] std::string cache_name() const {
    return fmt::format("MEMORY:{}", krb5_cc_get_name(context(), cache_.value));
  }
  [[nodiscard]] std::string client_name() const { return name_of(client_.value); }

  /// Replaces the cache's contents in one step, and returns how long they will do.
  std::chrono::milliseconds refresh() {
    Ticket ticket(context());
    check(obtain(ticket.value));
    Owned<krb5_ccache, krb5_cc_destroy> fresh(context());
    check(krb5_cc_new_unique(context(), "MEMORY", nullptr, &fresh.value));
    check(krb5_cc_initialize(context(), fresh.value, ticket.value.client));
    check(krb5_cc_store_cred(context(), fresh.value, &ticket.value));
    check(krb5_cc_move(context(), fresh.value, cache_.value));
    fresh.value = nullptr;

    const std::chrono::sys_seconds end(std::chrono::seconds(static_cast<std::uint32_t>(ticket.value.times.endtime)));
    const auto life = std::chrono::duration_cast<std::chrono::milliseconds>(end - std::chrono::system_clock::now());
    return std::min(life * 4 / 5, source_.refresh_interval);
  }

  void fetch(const std::string& service, const std::string& host) {
    Principal server(context());
    check(krb5_sname_to_principal(context(), host.c_str(), service.c_str(), KRB5_NT_SRV_HST, &server.value));
    Principal client(context());
    check(krb5_cc_get_principal(context(), cache_.value, &client.value));
    krb5_creds wanted{.client = client.value, .server = server.value};
    Owned<krb5_creds*, krb5_free_creds> ticket(context());
    check(krb5_get_credentials(context(), 0, cache_.value, &wanted, &ticket.value));
  }

 private:
  [[nodiscard]] krb5_context context() const { return context_.get(); }

  std::string name_of(krb5_principal principal) const {
    Owned<char*, krb5_free_unparsed_name> name(context());
    return principal != nullptr && krb5_unparse_name(context(), principal, &name.value) == 0 ? name.value : "";
  }

  void choose_client() {
    if (!source_.principal.empty()) {
      return check(krb5_parse_name(context(), with_this_host(source_.principal).c_str(), &client_.value));
    }
    if (source_.kind == SourceKind::TicketCache) {
      Owned<krb5_ccache, krb5_cc_close> users(context());
      check(open_users_cache(users.value));
      return check(krb5_cc_get_principal(context(), users.value, &client_.value));
    }
    krb5_kt_cursor cursor = nullptr;
    check(krb5_kt_start_seq_get(context(), keytab_.value, &cursor));
    Owned<krb5_keytab_entry, krb5_free_keytab_entry_contents> first(context());
    const krb5_error_code code = krb5_kt_next_entry(context(), keytab_.value, &first.value, &cursor);
    krb5_kt_end_seq_get(context(), keytab_.value, &cursor);
    check(code);
    check(krb5_copy_principal(context(), first.value.principal, &client_.value));
  }

  krb5_error_code open_users_cache(krb5_ccache& cache) {
    if (!source_.secret.empty()) return krb5_cc_resolve(context(), source_.secret.c_str(), &cache);
    return client_.value == nullptr ? krb5_cc_default(context(), &cache)
                                    : krb5_cc_cache_match(context(), client_.value, &cache);
  }

  krb5_error_code obtain(krb5_creds& ticket) {
    if (source_.kind == SourceKind::Keytab) {
      return krb5_get_init_creds_keytab(context(), &ticket, client_.value, keytab_.value, 0, nullptr, nullptr);
    }
    if (source_.kind == SourceKind::Password) {
      return krb5_get_init_creds_password(context(), &ticket, client_.value, source_.secret.c_str(), nullptr, nullptr,
                                          0, nullptr, nullptr);
    }
    // Renewing fails for a ticket that is not renewable, and for the first, which the private cache lacks.
    return krb5_get_renewed_creds(context(), &ticket, client_.value, cache_.value, nullptr) == 0 &&
                   outlasts_users(ticket)
               ? 0
               : copy_users_ticket(ticket);
  }

  bool outlasts_users(const krb5_creds& ticket) {
    Ticket users(context());
    return copy_users_ticket(users.value) != 0 || users.value.times.endtime <= ticket.times.endtime;
  }

  krb5_error_code copy_users_ticket(krb5_creds& ticket) {
    Owned<krb5_ccache, krb5_cc_close> users(context());
    if (const krb5_error_code code = open_users_cache(users.value)) return code;
    const std::string realm(client_.value->realm.data, client_.value->realm.length);
    Principal granter(context());
    check(krb5_parse_name(context(), fmt::format("krbtgt/{0}@{0}", realm).c_str(), &granter.value));
    krb5_creds wanted{.client = client_.value, .server = granter.value};
    Ticket found(context());
    if (const krb5_error_code code = krb5_cc_retrieve_cred(context(), users.value, 0, &wanted, &found.value)) {
      return code;
    }
    krb5_timestamp now = 0;
    krb5_timeofday(context(), &now);
    if (found.value.times.endtime <= now) return KRB5KRB_AP_ERR_TKT_EXPIRED;
    std::swap(ticket, found.value);
    return 0;
  }

  [[nodiscard]] std::string advice(krb5_error_code code) const {
    const bool is_own = source_.secret_setting.starts_with("dipper.");
    switch (code) {
      case KRB5_KDC_UNREACH:
      case KRB5_REALM_UNKNOWN:
      case KRB5_REALM_CANT_RESOLVE:
      case KRB5_CONFIG_NODEFREALM:
        return "check the realm and its KDC in krb5.conf, which KRB5_CONFIG or connect.hive.security.kerberos.krb5 "
               "names";
      case KRB5KDC_ERR_C_PRINCIPAL_UNKNOWN:
        return "check " + source_.principal_setting;
      case KRB5KDC_ERR_S_PRINCIPAL_UNKNOWN:
        return fmt::format("{}give the server's host name as its principal has it",
                           is_own ? "" : "check sasl.kerberos.service.name, and ");
      case KRB5KRB_AP_ERR_SKEW:
        return "set this machine's clock";
      default:
        break;
    }
    if (source_.kind == SourceKind::TicketCache) {
      return "run kinit, or give a keytab in " + (is_own ? source_.secret_setting : "sasl.jaas.config");
    }
    if (source_.kind == SourceKind::Password) return "check " + source_.secret_setting;
    return fmt::format("check {} against klist -k {}", source_.principal_setting, source_.secret);
  }

  void check(krb5_error_code code) const {
    if (code == 0) return;
    Owned<const char*, krb5_free_error_message> reason(context());
    reason.value = krb5_get_error_message(context(), code);
    const bool wrong_secret = code == KRB5KDC_ERR_PREAUTH_FAILED || code == KRB5KRB_AP_ERR_BAD_INTEGRITY;
    const char* wrong =
        source_.kind == SourceKind::Password ? "the password is wrong" : "the keytab's key is out of date";
    const std::string name = client_name();
    throw Error(code == KRB5_KDC_UNREACH ? ErrorCode::ServerUnreachable : ErrorCode::ServerRefused,
                fmt::format("cannot get a Kerberos ticket{}: {}", name.empty() ? "" : " as " + name,
                            wrong_secret ? wrong : reason.value),
                Hint{advice(code)});
  }

  const KerberosSource& source_;
  Context context_ = new_context();
  Owned<krb5_ccache, krb5_cc_destroy> cache_{context()};
  Keytab keytab_{context()};
  Principal client_{context()};
};

std::string with_this_host(std::string principal) {
  const std::size_t host = principal.find("/_HOST");
  krb5_context made = nullptr;
  if (host == std::string::npos || krb5_init_context(&made) != 0) return principal;
  const Context context(made);
  Principal local(made);
  if (krb5_sname_to_principal(made, nullptr, "host", KRB5_NT_SRV_HST, &local.value) != 0) return principal;
  return principal.replace(host + 1, 5, local.value->data[1].data, local.value->data[1].length);
}

std::string default_realm() {
  krb5_context made = nullptr;
  if (krb5_init_context(&made) != 0) return "";
  const Context context(made);
  Owned<char*, krb5_free_default_realm> realm(made);
  return krb5_get_default_realm(made, &realm.value) == 0 ? realm.value : "";
}

std::string chosen_configuration() {
  const std::string files = environment_variable(kConfigurationVariable);
  const std::string first = files.substr(0, files.find(':'));
  return first == kSystemConfiguration ? "" : first;
}

std::string default_ticket_cache() {
  krb5_context made = nullptr;
  if (krb5_init_context(&made) != 0) return "";
  const Context context(made);
  const char* name = krb5_cc_default_name(made);
  return name != nullptr ? name : "";
}

void check_keytab(const std::string& setting, const std::string& path, const NoticeSink& notice) {
  using std::filesystem::perms;
  read_setting_file(setting, path);
  const perms allowed = std::filesystem::status(path).permissions();
  if ((allowed & perms::others_read) != perms::none) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("everyone can read the keytab {}", path),
                Hint{fmt::format("run chmod 600 {}", path)});
  }
  if ((allowed & perms::group_read) != perms::none) {
    notice(fmt::format("the keytab {0} can be read by its group; chmod 600 {0} keeps it to its owner", path));
  }
}

KerberosLogin::KerberosLogin(KerberosSource source, const NoticeSink& notice) : source_(std::move(source)) {
  if (source_.kind == SourceKind::Keytab) check_keytab(source_.secret_setting, source_.secret, notice);
  if (!source_.configuration.empty()) add_configuration(source_.configuration);
  tickets_ = std::make_unique<Tickets>(source_);
  principal_ = tickets_->client_name();
  cache_name_ = tickets_->cache_name();
  refresher_ =
      std::jthread([this, pause = tickets_->refresh()](const std::stop_token& stop) { keep_fresh(stop, pause); });
}

KerberosLogin::~KerberosLogin() = default;

const KerberosLogin& own_login(const Properties& settings) {
  static std::mutex mutex;
  static auto& logins = *new std::map<std::pair<std::string, std::string>, KerberosLogin>;
  KerberosSource source{.principal_setting = settings::kKerberosPrincipal.key,
                        .secret_setting = settings::kKerberosKeytab.key};
  source.principal = settings::kKerberosPrincipal.read(settings);
  source.secret = settings::kKerberosKeytab.read(settings);
  if (!source.secret.empty()) source.kind = SourceKind::Keytab;
  const std::scoped_lock lock(mutex);
  return logins.try_emplace({source.principal, source.secret}, source, ignore_notice).first->second;
}

void KerberosLogin::use_on_this_thread() const noexcept {
  OM_uint32 minor = 0;
  gss_krb5_ccache_name(&minor, cache_name_.c_str(), nullptr);
}

void KerberosLogin::fetch_ticket(const std::string& service, const std::string& host) const {
  const std::scoped_lock lock(mutex_);
  try {
    tickets_->fetch(service, host);
  } catch (const Error& error) {
    const Error& cause = failure_ ? *failure_ : error;
    if (cause.code() == ErrorCode::ServerUnreachable) throw ConnectionError(cause.what());
    throw Error(cause);
  }
}

void KerberosLogin::keep_fresh(const std::stop_token& stop, std::chrono::milliseconds pause) {
  constexpr std::chrono::milliseconds kShortestPause = 250ms;
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!never.wait_for(lock, stop, std::max(pause, kShortestPause), [&] { return stop.stop_requested(); })) {
    try {
      pause = tickets_->refresh();
      failure_.reset();
    } catch (const Error& error) {
      // A KDC may lock an account that keeps sending a wrong password.
      const bool harmless = error.code() == ErrorCode::ServerUnreachable || source_.kind == SourceKind::TicketCache;
      pause = harmless ? 1s : 5min;
      failure_ = error;
    }
  }
}

}  // namespace dipper::net
