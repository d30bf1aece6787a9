#include "tables/iceberg/operations.h"

#include <fmt/format.h>

#include <chrono>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "iceberg/files.h"
#include "storage/path.h"
#include "tables/iceberg/definition.h"
#include "tables/iceberg/stored_catalog.h"

namespace dipper::tables {
namespace {

/// A table that the home's catalog or a metastore points at.
class StoredOperations final : public iceberg::TableOperations {
 public:
  StoredOperations(const CatalogScope& scope, catalog::Table table) : scope_(scope), table_(std::move(table)) {}

  iceberg::MetadataPtr load() override { return iceberg::read_metadata(storage(), current_location()); }

  iceberg::MetadataPtr commit(const iceberg::TableUpdate& update) override {
    const ByteLocks turn = wait_for_turn();
    const iceberg::TableMetadata& base = *update.base();
    if (current_location() != base.metadata_location) throw lost_race();
    iceberg::MetadataPtr next = iceberg::write_metadata(storage(), update);
    const auto edit = [&](catalog::Table table) { return definition_after(std::move(table), &base, *next); };
    if (!swap_metadata(scope_, table_, base.metadata_location, edit)) {
      storage().remove(iceberg::path_of(next->metadata_location));
      throw lost_race();
    }
    iceberg::remove_old_metadata(storage(), base, *next);
    return next;
  }

  storage::Storage& storage() override { return scope_.stores.storage(); }

 private:
  [[nodiscard]] Error lost_race() const {
    return {ErrorCode::Conflict, fmt::format("another writer committed to `{}` first", table_.name),
            Hint{"nothing was written: run the statement again"}};
  }

  /// A holder that is stuck delays a commit, but does not stop it.
  [[nodiscard]] ByteLocks wait_for_turn() const {
    using namespace std::chrono_literals;
    ByteLocks locks = scope_.stores.lake().locks();
    const std::string name = commit_lock_name(table_.database, table_.name);
    const auto end = std::chrono::steady_clock::now() + 10s;
    while (!lake::try_lock_name(locks, name) && std::chrono::steady_clock::now() < end) {
      wait_out(2ms, scope_.context.cancellation);
    }
    return locks;
  }

  [[nodiscard]] std::string current_location() const {
    const catalog::Table table = latest_definition(scope_, table_);
    std::string location = text_setting(table.properties, catalog::kMetadataLocation);
    if (location.empty()) {
      throw Error(ErrorCode::BadRecord, fmt::format("the Iceberg table `{}` has no metadata_location", table.name),
                  Hint{"name its current metadata file with ALTER TABLE ... SET TBLPROPERTIES"});
    }
    refuse_moved_home(table, iceberg::path_of(location));
    return location;
  }

  /// The catalog's own paths move with the home folder. A copy of the home would write to the original's table.
  void refuse_moved_home(const catalog::Table& table, const std::string& metadata_file) const {
    const std::string home = scope_.context.instance.home();
    if (!storage::is_within(table.location, home)) return;
    const std::string folder = storage::parent(storage::parent(metadata_file));
    if (!folder.ends_with("/" + storage::relative(table.location, home)) || storage::locate(folder) == table.location) {
      return;
    }
    throw Error(ErrorCode::Unsupported,
                fmt::format("the Iceberg table `{}` has moved with the home folder, but its metadata names files in {}",
                            table.name, iceberg::printable_location(folder)),
                Hint{"move the home folder back, or make its old path a link to the new one"});
  }

  CatalogScope scope_;
  catalog::Table table_;
};

/// One metadata file, or the newest in a folder. Storage cannot create a file only if it is absent, which a commit to
/// such a folder needs.
class ReadOnlyOperations final : public iceberg::TableOperations {
 public:
  ReadOnlyOperations(execution::Stores& stores, catalog::Table table) : stores_(stores), table_(std::move(table)) {}

  iceberg::MetadataPtr load() override {
    return iceberg::read_metadata(storage(), is_location_based(table_)
                                                 ? current_metadata_in(storage(), table_.location)
                                                 : text_setting(table_.properties, catalog::kMetadataLocation));
  }

  iceberg::MetadataPtr commit(const iceberg::TableUpdate& update) override {
    throw Error(ErrorCode::Unsupported,
                fmt::format("`{}` is an Iceberg table without a catalog, which Dipper can only read", table_.name),
                Hint{fmt::format("once no other engine writes to it, define it with TBLPROPERTIES "
                                 "('metadata_location'='{}')",
                                 iceberg::printable_location(update.base()->metadata_location))});
  }

  storage::Storage& storage() override { return stores_.storage(); }

 private:
  execution::Stores& stores_;
  catalog::Table table_;
};

std::shared_ptr<iceberg::TableOperations> open_operations(const CatalogScope& scope, const catalog::Table& table) {
  if (const std::unique_ptr<IcebergCatalog> other = other_catalog_of(scope, table)) return other->open(table);
  if (table.id == 0 || is_location_based(table)) return std::make_shared<ReadOnlyOperations>(scope.stores, table);
  return std::make_shared<StoredOperations>(scope, table);
}

}  // namespace

iceberg::TableOperations& operations_of(const CatalogScope& scope, const catalog::Table& table) {
  execution::OpenIcebergTable& open = scope.stores.iceberg_table(table);
  if (!open.operations) open.operations = open_operations(scope, table);
  return *open.operations;
}

iceberg::MetadataPtr metadata_of(const CatalogScope& scope, const catalog::Table& table) {
  execution::OpenIcebergTable& open = scope.stores.iceberg_table(table);
  if (!open.metadata) open.metadata = operations_of(scope, table).load();
  return open.metadata;
}

catalog::Table iceberg_table_at(const CatalogScope& scope, const std::string& name, const std::string& path) {
  const std::optional<storage::Entry> entry = scope.stores.storage().find(path);
  const std::string location =
      entry && entry->is_folder ? current_metadata_in(scope.stores.storage(), path) : iceberg::location_of(path);
  return with_metadata(scope, {.database = hiveql::TableName::kPath,
                               .name = name,
                               .kind = catalog::Table::Kind::Iceberg,
                               .properties = {{catalog::kMetadataLocation, location}}});
}

}  // namespace dipper::tables
