#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "catalog/catalog.h"
#include "engine/database.h"
#include "kafka/cluster.h"
#include "lake/lake.h"
#include "security/authority.h"
#include "session/jobs.h"
#include "session/topics.h"
#include "spark/application.h"

namespace dipper::session {

/// What all of a process's sessions share. It must outlive them. Thread-safe.
class Service {
 public:
  struct Options {
    /// Made if need be, for its owner alone.
    std::filesystem::path home;
    /// 0 leaves either to the engine.
    std::size_t threads = 0;
    std::uint64_t memory_bytes = 0;
    Jobs::Options jobs;
    /// A server's, which may ask for rights to be checked.
    Properties server_settings;
    /// Runs Spark's driver. Empty for the one that lies beside the program.
    std::filesystem::path python;
  };

  /// `DIPPER_HOME`, or `dipper` in the XDG data folder.
  static std::filesystem::path default_home();

  /// Finishes or undoes what killed processes left. Throws Storage or InvalidArgument.
  Service(const Options& options, const NoticeSink& notice);

  [[nodiscard]] const std::filesystem::path& home() const { return home_; }
  catalog::Catalog& catalog() { return *catalog_; }
  lake::Lake& lake() { return *lake_; }
  kafka::ClusterPool& clusters() { return clusters_; }
  engine::Database& database() { return *database_; }
  spark::Applications& applications() { return applications_; }
  [[nodiscard]] std::filesystem::path python() const;
  Samples& samples() { return samples_; }
  /// Null unless rights are checked.
  security::Authority* authority() { return authority_.get(); }
  Jobs& jobs() { return jobs_; }

 private:
  std::filesystem::path home_;
  std::filesystem::path python_;
  spark::Applications applications_;
  std::unique_ptr<catalog::Catalog> catalog_;
  std::unique_ptr<lake::Lake> lake_;
  kafka::ClusterPool clusters_;
  std::unique_ptr<engine::Database> database_;
  Samples samples_;
  std::unique_ptr<security::Authority> authority_;
  Jobs jobs_;
};

/// Gives every thread that starts later a stack for the deepest query within the limits. Call it first, and run
/// sessions on such a thread.
void use_large_stacks();

}  // namespace dipper::session
