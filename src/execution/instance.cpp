#include "execution/instance.h"

#include <fmt/format.h>

#include "common/config/environment.h"
#include "common/error.h"
#include "common/random_id.h"
#include "execution/temporary_tables.h"
#include "settings/files.h"

namespace dipper::execution {
namespace {

std::filesystem::path make_home(const std::filesystem::path& home, const NoticeSink& notice) {
  using std::filesystem::perms;
  try {
    // A folder that holds other things is not Dipper's to close.
    std::filesystem::create_directories(home);
    if (std::filesystem::is_empty(home)) {
      std::filesystem::permissions(home, perms::owner_all);
    } else if ((std::filesystem::status(home).permissions() & perms::others_all) != perms::none) {
      notice(fmt::format("the tables in the home folder are open to everyone; run chmod 700 {}", home.string()));
    }
    return std::filesystem::canonical(home);
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(ErrorCode::Storage,
                fmt::format("cannot use {} as the home folder: {}", home.string(), error.code().message()),
                Hint{"choose another with --home or DIPPER_HOME"});
  }
}

Properties login_of(const Properties& server) {
  Properties login;
  for (const std::string part : {"principal", "keytab"}) {
    const auto value = find_property(server, "hive.server2.authentication.kerberos." + part);
    if (value && value != "*" && !settings::kKerberosKeytab.is_given(server)) login["dipper.kerberos." + part] = *value;
  }
  return login;
}

}  // namespace

Instance::Instance(const Options& options, const NoticeSink& notice)
    : home_(make_home(options.home, notice)),
      python_(options.python),
      own_catalog_(home_, home_),
      own_login_(login_of(options.server_settings)),
      acts_for_users_(boolean_property(options.server_settings, "hive.server2.enable.doAs", true)),
      stdin_has_script_(options.stdin_has_script),
      database_(engine::Database::open(
          {options.threads, options.memory_bytes, home_ / ("spill-" + random_id()), options.owns_process})) {
  if (!options.server_settings.empty()) {
    access_control_ = std::make_unique<security::AccessControl>(options.server_settings, home_, notice);
  }
  TemporaryTables::sweep(home_ / TemporaryTables::kDefaultFolder);
}

LocalCatalog& Instance::catalog_for(const Settings& settings) {
  if (!settings.has_metastore()) return own_catalog_;
  const std::scoped_lock lock(mutex_);
  if (!metastore_catalog_) {
    storage::local_storage(/*durable=*/true)->make_folder(home_ / "metastore");
    metastore_catalog_ = std::make_unique<LocalCatalog>(home_, home_ / "metastore");
  }
  return *metastore_catalog_;
}

std::filesystem::path Instance::default_home() {
  if (!environment_variable("DIPPER_HOME").empty()) return environment_variable("DIPPER_HOME");
  const std::filesystem::path data = environment_variable("XDG_DATA_HOME");
  return (data.empty() ? std::filesystem::path(environment_variable("HOME")) / ".local/share" : data) / "dipper";
}

std::filesystem::path Instance::python() const {
  if (!python_.empty()) return python_;
  if (std::string named = environment_variable("DIPPER_PYTHON"); !named.empty()) return named;
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/dipper/worker/bin/python3";
}

}  // namespace dipper::execution
