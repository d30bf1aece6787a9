#pragma once

#include <functional>
#include <map>
#include <memory>
#include <tuple>

#include "execution/context.h"
#include "lake/lake.h"

namespace dipper::iceberg::rest {
class Catalogs;
}
namespace dipper::iceberg {
class TableOperations;
struct TableMetadata;
}  // namespace dipper::iceberg

namespace dipper::execution {

/// What a statement has of one Iceberg table. Both members start as null. See tables/iceberg/operations.h.
struct OpenIcebergTable {
  std::shared_ptr<iceberg::TableOperations> operations;
  std::shared_ptr<const iceberg::TableMetadata> metadata;
};

/// One statement's catalogs and files: the catalog that its settings choose, the session's temporary tables, and the
/// files as its user may reach them. Cancelling the statement ends any wait for a store.
class Stores {
 public:
  /// Throws Storage or InvalidArgument.
  explicit Stores(Context& context);

  [[nodiscard]] bool has_metastore() const { return metastore_ != nullptr; }
  /// The stored catalog. It also has the namespaces and tables of the REST catalogs that the settings name.
  catalog::Catalog& catalog();
  /// The Iceberg REST catalogs that the settings name. A catalog is contacted only when it is used.
  iceberg::rest::Catalogs& rest_catalogs() { return *rest_catalogs_; }
  catalog::Catalog& catalog_of(const catalog::Table& table) {
    return table.temporary ? temporary_tables().catalog() : catalog();
  }
  /// The stored catalog, followed by the catalog of temporary tables if the session has one.
  std::vector<catalog::Catalog*> catalogs();
  /// Runs `work` as one transaction over both catalogs. Begin every transaction here, to keep one lock order.
  void transact(const std::function<void()>& work);
  /// The first call in a session creates the folder of its temporary tables.
  TemporaryTables& temporary_tables();

  /// The folder of the stored catalog's file, locks and indexes.
  [[nodiscard]] const std::filesystem::path& folder() const { return local_.folder; }
  /// The lake for the user whose rights apply now.
  lake::Lake& lake();
  /// The lake for the user whom a commit or a trash entry names.
  lake::Lake& lake_for(const std::string& user);
  /// The lake that logs changes at a location. Temporary tables have their own lake.
  lake::Lake& lake_at(const std::string& location);
  storage::Storage& storage() { return lake().storage(); }
  /// Turns a location as a user writes it into a full path, with `fs.defaultFS`.
  [[nodiscard]] std::string locate(std::string_view text) const;

  OpenIcebergTable& iceberg_table(const catalog::Table& table) {
    return iceberg_tables_[{table.id, table.database, table.name}];
  }
  /// Makes the next use of each Iceberg table load its metadata again.
  void forget_iceberg_metadata() {
    for (auto& [key, table] : iceberg_tables_) table.metadata.reset();
  }

  /// At a process's first statement, settles the commits whose writers have died, and returns true.
  bool recover_once();
  /// Sends the metastore the changes whose writers have died, once for the statement. Call only if the statement needs
  /// the metastore anyway. Failures give notices, here and in `recover_once`.
  void deliver_outbox();

 private:
  Context& context_;
  LocalCatalog& local_;
  std::unique_ptr<catalog::Catalog> metastore_;
  std::shared_ptr<iceberg::rest::Catalogs> rest_catalogs_;
  /// Null unless the settings name a REST catalog.
  std::unique_ptr<catalog::Catalog> with_rest_catalogs_;
  /// Null until the session has a temporary table.
  TemporaryTables* temporary_;
  /// Keyed by the user for whom Dipper acts in HDFS. The name is empty when Dipper acts for itself.
  std::map<std::string, lake::Lake> lakes_;
  std::map<std::tuple<std::int64_t, std::string, std::string>, OpenIcebergTable> iceberg_tables_;
  bool has_tried_outbox_ = false;
};

}  // namespace dipper::execution
