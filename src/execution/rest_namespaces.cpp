#include "execution/rest_namespaces.h"

#include <fmt/format.h>

#include <mutex>
#include <set>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "execution/rest_table_ids.h"
#include "hiveql/printer.h"
#include "iceberg/files.h"
#include "iceberg/rest/catalog.h"

namespace dipper::execution {
namespace {

namespace rest = iceberg::rest;

/// A table in a store that Dipper lacks can still be listed, renamed and dropped.
std::string listed_path(const std::string& location) {
  try {
    return location.empty() ? location : iceberg::path_of(location);
  } catch (const Error&) {
    return location;
  }
}

catalog::Table listed_table(const std::string& database, const std::string& name) {
  return {.database = database, .name = name, .kind = catalog::Table::Kind::Iceberg, .external = true};
}

void add_metadata(catalog::Table& table, const iceberg::TableMetadata& metadata) {
  table.location = listed_path(metadata.location);
  table.comment = text_setting(metadata.properties, "comment");
  table.properties[kUuidProperty] = metadata.uuid;
  table.properties[catalog::kMetadataLocation] = metadata.metadata_location;
  table.properties.insert(metadata.properties.begin(), metadata.properties.end());
  table.properties.erase("iceberg.catalog");  // The name decides which catalog has the table.
  for (const iceberg::NestedField& field : metadata.schema().fields) {
    try {
      table.columns.push_back({lower(field.name), hiveql::print(iceberg::hive_type(field)), field.doc});
    } catch (const Error&) {
      continue;  // A query that reads the table names the type that Dipper lacks.
    }
  }
}

/// What the stores of one catalog share.
class RestNames {
 public:
  RestNames(catalog::Catalog& base, catalog::Home& local, rest::Catalogs& catalogs)
      : stored(base), home(local), ids(local), catalogs_(catalogs) {}

  /// A stored database whose name has a dot hides a namespace of that name.
  RestNamespace namespace_of(const std::string& database) {
    const RestNamespace space = rest_namespace(catalogs_, database);
    const bool is_hidden = space.catalog != nullptr && home.databases().find(database) && !ids.is_namespace(database);
    return is_hidden ? RestNamespace() : space;
  }

  catalog::Catalog& stored;
  catalog::Home& home;
  RestTableIds ids;

 private:
  rest::Catalogs& catalogs_;
};

class TablesWithRest final : public catalog::TableStore {
 public:
  explicit TablesWithRest(RestNames& names) : names_(names), stored_(names.stored.tables()) {}

  /// A REST catalog's tables are not loaded, so they have only their names, and the ids that those had last.
  std::vector<catalog::Table> list(const std::string& database) override {
    const RestNamespace space = names_.namespace_of(database);
    if (space.catalog == nullptr) {
      return names_.ids.is_namespace(database) ? std::vector<catalog::Table>() : stored_.list(database);
    }
    std::set<std::string> names;
    for (const std::string& name : space.catalog->tables(space.space)) names.insert(lower(name));
    std::vector<catalog::Table> tables;
    for (const std::string& name : names) {
      tables.emplace_back(listed_table(database, name)).id = remember(names_.ids.last_id(database, name));
    }
    return tables;
  }

  std::optional<catalog::Table> find(const std::string& database, const std::string& name) override {
    const RestNamespace space = names_.namespace_of(database);
    if (space.catalog == nullptr) {
      return names_.ids.is_namespace(database) ? std::nullopt : stored_.find(database, name);
    }
    const std::shared_ptr<rest::Table> found = space.catalog->find_table({space.space, name});
    if (!found) return std::nullopt;
    catalog::Table table = listed_table(database, name);
    add_metadata(table, *found->latest());
    table.id = remember(names_.ids.id_of(table, [&](const catalog::Table& row) { return is_current(row); }));
    return table;
  }

  std::int64_t put(const catalog::Table& table) override {
    if (names_.namespace_of(table.database).catalog == nullptr) {
      if (!is_of_rest(table.id)) return stored_.put(table);
      throw Error(ErrorCode::Unsupported, "a table cannot leave its REST catalog",
                  Hint{"copy it with CREATE TABLE ... AS"});
    }
    const bool is_welcome = table.kind == catalog::Table::Kind::Iceberg && (table.id == 0 || is_of_rest(table.id));
    if (!is_welcome) {
      throw Error(ErrorCode::Unsupported,
                  fmt::format("`{}` is in a REST catalog, where Dipper keeps only Iceberg tables", table.database),
                  Hint{"put a view or another kind of table in an ordinary database"});
    }
    if (const std::optional<catalog::Table> now = find(table.database, table.name)) return now->id;
    throw Error(ErrorCode::Conflict, fmt::format("another program dropped or renamed `{}`", table.name));
  }

  bool swap(const catalog::Table& next, const std::string& expected) override {
    return is_of_rest(next.id) || stored_.swap(next, expected);
  }
  void remove(std::int64_t id) override { (is_of_rest(id) ? names_.home.tables() : stored_).remove(id); }
  void forget(const std::string& database, const std::string& name) override {
    if (!names_.ids.is_namespace(database)) stored_.forget(database, name);
  }
  std::vector<catalog::TableLocation> locations(const std::string& prefix) override {
    return stored_.locations(prefix);
  }
  std::vector<catalog::TableLocation> located_at(const std::string& folder) override {
    return stored_.located_at(folder);
  }

 private:
  /// A catalog that this session does not know may still have the table.
  bool is_current(const catalog::Table& row) {
    const RestNamespace space = names_.namespace_of(row.database);
    if (space.catalog == nullptr) return true;
    const std::shared_ptr<rest::Table> table = space.catalog->find_table({space.space, row.name});
    return table && table->latest()->uuid == text_setting(row.properties, kUuidProperty);
  }

  std::int64_t remember(std::int64_t id) {
    const std::scoped_lock lock(mutex_);
    if (id != 0) rest_ids_.insert(id);
    return id;
  }

  bool is_of_rest(std::int64_t id) {
    const std::scoped_lock lock(mutex_);
    return rest_ids_.contains(id);
  }

  RestNames& names_;
  catalog::TableStore& stored_;
  std::mutex mutex_;
  std::set<std::int64_t> rest_ids_;
};

class DatabasesWithRest final : public catalog::DatabaseStore {
 public:
  explicit DatabasesWithRest(RestNames& names) : names_(names), stored_(names.stored.databases()) {}

  std::vector<std::string> names() override {
    std::vector<std::string> all = stored_.names();
    std::erase_if(all, [&](const std::string& name) { return names_.ids.is_namespace(name); });
    return all;
  }

  std::optional<catalog::Database> find(const std::string& name) override {
    const RestNamespace space = names_.namespace_of(name);
    if (space.catalog == nullptr) return names_.ids.is_namespace(name) ? std::nullopt : stored_.find(name);
    const std::optional<Properties> properties = space.catalog->find_namespace(space.space);
    if (!properties) return std::nullopt;
    names_.ids.add_namespace(name);
    return catalog::Database{name, text_setting(*properties, "comment"), *properties,
                             listed_path(text_setting(*properties, "location"))};
  }

  void add(const catalog::Database& database) override {
    const RestNamespace space = names_.namespace_of(database.name);
    if (const std::size_t dot = database.name.find('.'); space.catalog == nullptr && dot != std::string::npos) {
      const std::string name = database.name.substr(0, dot);
      throw Error(
          ErrorCode::UnknownName, fmt::format("there is no REST catalog `{}`", name),
          Hint{fmt::format("set {0}{1}.type to rest, and {0}{1}.uri; or leave the dot out of the database's name",
                           rest::kSettingPrefix, name)});
    }
    if (space.catalog == nullptr) return stored_.add(database);
    Properties properties = database.properties;
    if (!database.comment.empty()) properties["comment"] = database.comment;
    if (!database.location.empty()) properties["location"] = iceberg::location_of(database.location);
    space.catalog->create_namespace(space.space, properties);
    names_.ids.add_namespace(database.name);
  }

  void update(const catalog::Database& database) override {
    if (names_.namespace_of(database.name).catalog == nullptr) return stored_.update(database);
    throw Error(ErrorCode::Unsupported, "Dipper cannot change a namespace of a REST catalog");
  }

  /// A REST catalog refuses to drop a namespace that has tables.
  void remove(const std::string& name) override {
    const RestNamespace space = names_.namespace_of(name);
    if (space.catalog == nullptr) return stored_.remove(name);
    space.catalog->drop_namespace(space.space);
    names_.home.databases().remove(name);
  }

 private:
  RestNames& names_;
  catalog::DatabaseStore& stored_;
};

class CatalogWithRest final : public catalog::Catalog {
 public:
  CatalogWithRest(catalog::Catalog& stored, catalog::Home& home, rest::Catalogs& catalogs)
      : Catalog(home.records()), names_(stored, home, catalogs) {}

  void transact(const std::function<void()>& work) override { names_.stored.transact(work); }
  void catch_up() override { names_.stored.catch_up(); }
  catalog::DatabaseStore& databases() override { return databases_; }
  catalog::TableStore& tables() override { return tables_; }
  catalog::PartitionStore& partitions() override { return names_.stored.partitions(); }
  catalog::CommitStore& commits() override { return names_.stored.commits(); }
  catalog::PipeStore& pipes() override { return names_.stored.pipes(); }
  catalog::FunctionStore& functions() override { return names_.stored.functions(); }

 private:
  RestNames names_;
  TablesWithRest tables_{names_};
  DatabasesWithRest databases_{names_};
};

}  // namespace

RestNamespace rest_namespace(rest::Catalogs& catalogs, const std::string& database) {
  const std::size_t dot = database.find('.');
  if (dot == std::string::npos) return {};
  return {catalogs.find(database.substr(0, dot)), database.substr(dot + 1)};
}

std::unique_ptr<catalog::Catalog> with_rest_namespaces(catalog::Catalog& stored, catalog::Home& home,
                                                       rest::Catalogs& catalogs) {
  return std::make_unique<CatalogWithRest>(stored, home, catalogs);
}

}  // namespace dipper::execution
