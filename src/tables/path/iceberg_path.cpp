#include "tables/path/iceberg_path.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "iceberg/files.h"
#include "storage/path.h"

namespace dipper::tables {
namespace {

using iceberg::is_metadata_name;
using iceberg::metadata_version;

std::optional<std::string> metadata_in_catalog(const CatalogScope& scope, const std::string& folder) {
  for (const catalog::TableLocation& place : scope.catalog.tables().located_at(folder)) {
    const std::optional<catalog::Table> table = scope.catalog.tables().find(place.database, place.table);
    if (auto file = table ? find_property(table->properties, catalog::kMetadataLocation) : std::nullopt) return file;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> iceberg_metadata_at(const CatalogScope& scope, const std::string& path, bool is_folder) {
  if (!is_folder) return is_metadata_name(path) ? std::optional(path) : std::nullopt;
  storage::Storage& storage = scope.stores.storage();
  const std::string folder = storage::child(path, "metadata");
  const std::optional<storage::Entry> entry = storage.find(folder);
  std::vector<std::string> names;
  for (storage::Entry& each : entry && entry->is_folder ? storage.list(folder) : std::vector<storage::Entry>()) {
    if (is_metadata_name(each.name) && !each.name.starts_with('.')) names.push_back(std::move(each.name));
  }
  if (names.empty()) return std::nullopt;
  if (const std::optional<std::string> known = metadata_in_catalog(scope, path)) return scope.stores.locate(*known);

  const std::string newest = std::ranges::max(names, {}, metadata_version);
  // A table without a catalog commits by giving a file its final name. Its version-hint.text may lag behind.
  if (newest.starts_with('v') && metadata_version(newest) >= 0) return storage::child(folder, newest);
  const Hint hint{"name the metadata file that the table's catalog gives, or read the table through that catalog"};
  if (names.size() > 1 && std::ranges::count(names, metadata_version(newest), metadata_version) > 1) {
    throw Error(
        ErrorCode::Unsupported,
        fmt::format("only the catalog of the Iceberg table in {} knows which of its newest metadata files counts",
                    utf8::repair(path)),
        hint);
  }
  scope.context.notice_once()(
      fmt::format("{} is read by its newest metadata file, {}, which its catalog may not have "
                  "committed; to be sure, {}",
                  utf8::repair(path), utf8::repair(newest), hint.text));
  return storage::child(folder, newest);
}

}  // namespace dipper::tables
