#include "engine/duck/instance.h"

#include <duckdb/common/virtual_file_system.hpp>
#include <duckdb/main/client_config.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/extension_helper.hpp>

#include "engine/duck/fences.h"
#include "engine/duck/memory.h"
#include "engine/duck/planning.h"
#include "engine/files/format.h"
#include "engine/files/storage_files.h"

namespace dipper::engine::duck {

std::shared_ptr<duckdb::DuckDB> start_instance(const Database::Options& options) {
  duckdb::DBConfig config;
  if (options.threads > 0) config.options.maximum_threads = options.threads;
  config.options.maximum_memory = pool_share(limit_or_default(options.memory_bytes));
  if (options.charges_accounts) charge_allocators(config);
  config.options.temporary_directory = options.spill_folder.string();
  config.options.allowed_directories = {(options.spill_folder / "").string(), kHandedFolder};
  // planning.cpp has its own versions of these.
  config.options.disabled_optimizers = {duckdb::OptimizerType::COMMON_SUBEXPRESSIONS,
                                        duckdb::OptimizerType::TOP_N_WINDOW_ELIMINATION};
  for (const char* option : {"autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access",
                             "enable_external_file_cache", "preserve_insertion_order", "ieee_floating_point_ops"}) {
    config.SetOptionByName(option, duckdb::Value::BOOLEAN(false));
  }
  // The translator has its own limit, and one of its levels can be several of DuckDB's.
  config.SetOptionByName("max_expression_depth", duckdb::Value::UBIGINT(20'000));
  config.SetOptionByName("lock_configuration", duckdb::Value::BOOLEAN(true));
  register_optimisers(config);
  config.file_system = duckdb::make_uniq<duckdb::VirtualFileSystem>();
  config.file_system->RegisterSubSystem(handed_files());
  config.options.load_extensions = false;  // The others are not used, and would slow every start.
  auto database = std::make_shared<duckdb::DuckDB>(nullptr, &config);
  if (options.charges_accounts) replace_pool_allocator(*database->instance);
  duckdb::ExtensionHelper::LoadExtension(*database, "core_functions");
  duckdb::ExtensionLoader loader(*database->instance, "dipper");
  register_functions(loader);
  register_fence(loader);
  register_topic_scan(loader);
  register_record_columns(loader);
  for (const FileFormat* format : file_formats()) format->register_scan(loader);
  register_file_sink(loader);
  register_exchange_scan(loader);
  return database;
}

std::unique_ptr<duckdb::Connection> connect_to(duckdb::DuckDB& instance) {
  auto connection = std::make_unique<duckdb::Connection>(instance);
  // A filter would hold a few rows back while later ones pass, and so lose a partition's order.
  duckdb::ClientConfig::GetConfig(*connection->context).enable_caching_operators = false;
  return connection;
}

}  // namespace dipper::engine::duck
