#include "tables/iceberg/named_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "common/strings/text.h"
#include "iceberg/files.h"
#include "settings/iceberg_reading.h"
#include "storage/path.h"
#include "tables/policy/detours.h"

namespace dipper::tables {
namespace {

/// The metadata's own `location` is as easily forged as a manifest, so the table's folder is where the catalog points.
std::optional<std::string> own_folder(const iceberg::TableMetadata& metadata) {
  if (metadata.metadata_location.empty()) return storage::locate(iceberg::path_of(metadata.location));
  const std::string folder = storage::parent(iceberg::path_of(metadata.metadata_location));
  if (storage::base_name(folder) != "metadata") return std::nullopt;
  return storage::locate(storage::parent(folder));
}

class NamedFileCheck {
 public:
  NamedFileCheck(const CatalogScope& scope, const catalog::Table& table, const iceberg::TableMetadata& metadata)
      : scope_(scope), table_id_(table.id), name_(table.name) {
    if (const std::optional<std::string> own = own_folder(metadata)) {
      refuse_detour(scope, *own, table.id);
      open_.push_back(*own);
    }
    const std::string shared = scope.settings.at_start().get(settings::kIcebergSharedLocations);
    for (const std::string_view folder : split(shared, ',')) {
      if (!trim(folder).empty()) open_.push_back(storage::locate(trim(folder)));
    }
  }

  void operator()(const std::string& path) {
    const std::string found = storage::locate(path);
    if (std::ranges::any_of(open_, [&](const std::string& folder) { return storage::is_within(found, folder); })) {
      return;
    }
    // Scans that a join narrows plan on the engine's threads, and Access is not thread-safe.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    const std::string folder = storage::parent(found);
    if (allowed_.contains(folder)) return;
    scope_.access.require_naming(fmt::format("files outside the folder of `{}`, unless {} lists them", name_,
                                             settings::kIcebergSharedLocations.key));
    refuse_detour(scope_, folder, table_id_);
    allowed_.insert(folder);
  }

 private:
  CatalogScope scope_;
  std::int64_t table_id_;
  std::string name_;
  std::vector<std::string> open_;
  std::set<std::string> allowed_;
};

}  // namespace

std::function<void(const std::string& path)> named_file_check(const CatalogScope& scope, const catalog::Table& table,
                                                              const iceberg::TableMetadata& metadata) {
  if (scope.context.identity.user.empty() || scope.context.instance.access_control() == nullptr) return nullptr;
  return NamedFileCheck(scope, table, metadata);
}

}  // namespace dipper::tables
