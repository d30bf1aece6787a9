#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>

#include "engine/database.h"
#include "execution/local_catalog.h"
#include "execution/mixed_tables.h"
#include "execution/settings.h"
#include "execution/topic_samples.h"
#include "kafka/cluster.h"
#include "security/access_control.h"
#include "spark/application.h"

namespace dipper::execution {

/// The resources that all sessions of a process share. The instance must outlive the sessions. Thread-safe.
class Instance {
 public:
  struct Options {
    /// Created if missing, with access for the owner only.
    std::filesystem::path home;
    /// 0 means one for each core.
    std::size_t threads = 0;
    /// 0 means most of what the machine or the cgroup has.
    std::uint64_t memory_bytes = 0;
    /// Whether all of the process's memory is Dipper's, and so counts towards `memory_bytes`.
    bool owns_process = false;
    /// Empty unless the process is a server.
    Properties server_settings;
    /// The Python that runs Spark's driver. Empty means `DIPPER_PYTHON`, or else the Python bundled with the program.
    std::filesystem::path python;
    /// Whether statements come from standard input, so that no query can read it as a file.
    bool stdin_has_script = false;
  };

  /// `DIPPER_HOME`, or `dipper` in the XDG data folder.
  static std::filesystem::path default_home();

  /// Throws Storage or InvalidArgument.
  Instance(const Options& options, const NoticeSink& notice);

  [[nodiscard]] const std::filesystem::path& home() const { return home_; }
  /// The home folder's catalog, or the local catalog for a metastore if `hive.metastore.uris` is set. Throws Storage.
  LocalCatalog& catalog_for(const Settings& settings);
  /// The server's Kerberos login, as fallback values for the `dipper.kerberos.*` settings.
  [[nodiscard]] const Properties& own_login() const { return own_login_; }
  /// The value of `hive.server2.enable.doAs`.
  [[nodiscard]] bool acts_for_users() const { return acts_for_users_; }
  [[nodiscard]] bool stdin_has_script() const { return stdin_has_script_; }
  kafka::ClusterPool& clusters() { return clusters_; }
  engine::Database& database() { return *database_; }
  spark::Applications& applications() { return applications_; }
  [[nodiscard]] std::filesystem::path python() const;
  TopicSamples& samples() { return samples_; }
  MixedTables& mixed_tables() { return mixed_tables_; }
  /// Null unless the process is a server.
  security::AccessControl* access_control() { return access_control_.get(); }
  [[nodiscard]] bool checks_grants() const { return access_control_ && access_control_->checks_grants(); }

 private:
  std::filesystem::path home_;
  std::filesystem::path python_;
  spark::Applications applications_;
  LocalCatalog own_catalog_;
  std::mutex mutex_;
  std::unique_ptr<LocalCatalog> metastore_catalog_;
  Properties own_login_;
  bool acts_for_users_;
  bool stdin_has_script_;
  kafka::ClusterPool clusters_;
  std::unique_ptr<engine::Database> database_;
  TopicSamples samples_;
  MixedTables mixed_tables_;
  std::unique_ptr<security::AccessControl> access_control_;
};

}  // namespace dipper::execution
