// ALTER TABLE for an Iceberg table. Each statement is one commit, and changes no data file.
#include <fmt/format.h>

#include <algorithm>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "iceberg/files.h"
#include "statements/iceberg/ddl.h"
#include "tables/definitions.h"
#include "tables/folder/file_tables.h"
#include "tables/iceberg/definition.h"
#include "tables/iceberg/partitioning.h"
#include "tables/iceberg/schema_editor.h"
#include "tables/iceberg/stored_catalog.h"
#include "tables/policy/field_ids.h"

namespace dipper::statements {
namespace {

using hiveql::AlterTable;

/// The snapshot that ROLLBACK or SET_CURRENT_SNAPSHOT names.
class SnapshotTarget {
 public:
  SnapshotTarget(const ReadScope& scope, const AlterTable::SetSnapshot& set)
      : is_rollback_(set.is_rollback), position_(set.target->position) {
    const engine::Typed given = engine::evaluate_constant(*set.target, scope.binder, scope.dialect);
    const Value value = given.constant.value_or(Value());
    if (given.type.is_text() && !value.is_null()) id_ = parse_number<std::int64_t>(name_ = value.text());
    if (given.type.is_integer() && !value.is_null()) id_ = value.integer();
    if (id_ || (!is_rollback_ && !name_.empty())) return;
    if (is_rollback_ && (given.type.is_text() || given.type.is_time())) {
      const hiveql::Expr time{hiveql::Cast{set.target, Kind::Instant}, position_};
      time_ = engine::evaluate_constant(time, scope.binder, scope.dialect).constant.value_or(Value());
    }
    if (!time_.is_null()) return;
    throw Error(ErrorCode::InvalidArgument,
                is_rollback_ ? "ROLLBACK needs a snapshot's id, or a time such as '2031-04-09 12:00:00'"
                             : "SET_CURRENT_SNAPSHOT needs a snapshot's id, or the name of a branch or tag",
                position_);
  }

  [[nodiscard]] std::int64_t in(const iceberg::TableMetadata& table) const {
    const auto fail = [&](const std::string& message, std::string hint = "the table's `snapshots` lists them") {
      return Error(ErrorCode::InvalidArgument, message, Hint{std::move(hint)}, position_);
    };
    if (id_ && !table.find_snapshot(*id_)) throw fail(fmt::format("the table has no snapshot {}", *id_));
    if (!is_rollback_) {
      if (id_) return *id_;
      if (table.refs.contains(name_)) return table.refs.at(name_).snapshot_id;
      throw fail(fmt::format("the table has no branch or tag {}", excerpt(name_)), "");
    }
    const iceberg::SnapshotPtr current = table.current_snapshot();
    for (const iceberg::SnapshotPtr& each :
         current ? table.ancestry(current->id) : std::vector<iceberg::SnapshotPtr>()) {
      if (id_ ? each->id == *id_ : Int128{each->timestamp_ms} * 1000 <= time_.integer()) return each->id;
    }
    throw id_ ? fail(fmt::format("the snapshot {} is not an ancestor of the current one", *id_),
                     "EXECUTE SET_CURRENT_SNAPSHOT goes to any snapshot")
              : fail("the table has no snapshot as old as that time");
  }

 private:
  bool is_rollback_;
  Position position_;
  std::optional<std::int64_t> id_;
  std::string name_;
  Value time_;
};

class IcebergAlterer {
 public:
  IcebergAlterer(const WriteScope& scope, const AlterTable& alter, const catalog::Table& table)
      : scope_(scope), alter_(alter), table_(table) {}

  void operator()(const AlterTable::SetProperties& set) const {
    if (set.of_serde) refuse("SERDEPROPERTIES", "write SET TBLPROPERTIES");
    if (set.properties.size() == 1 && set.properties.contains(catalog::kMetadataLocation)) {
      return point_at(set.properties.begin()->second);
    }
    Properties own;
    for (const auto& [key, value] : set.properties) {
      if (key != tables::kFormatVersionProperty && is_of_definition(key)) own.emplace(key, value);
    }
    tables::check_format_version(set.properties);
    const Properties properties = tables::checked_metadata_properties(scope_, set.properties);
    const bool upgrades = set.properties.contains(tables::kFormatVersionProperty);
    if (upgrades || !properties.empty()) {
      commit([&](iceberg::TableUpdate& update) {
        if (upgrades) update.upgrade();
        update.set_properties(properties);
      });
    }
    if (own.empty()) return;
    alter_table(scope_, alter_, [&](catalog::Table& table) {
      for (const auto& [key, value] : own) table.properties[key] = value;
    });
  }

  void operator()(const AlterTable::UnsetProperties& unset) const {
    const iceberg::MetadataPtr metadata = tables::metadata_of(scope_, table_);
    std::vector<std::string> of_metadata;
    std::vector<std::string> own;
    for (const std::string& key : unset.keys) {
      if (!is_of_definition(key) && metadata->properties.contains(key)) {
        of_metadata.push_back(key);
      } else if (table_.properties.contains(key)) {
        own.push_back(key);
      } else if (!unset.if_exists) {
        throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no property {}", table_.name, excerpt(key)),
                    Hint{"SHOW TBLPROPERTIES lists them"});
      }
    }
    if (!of_metadata.empty()) commit([&](iceberg::TableUpdate& update) { update.remove_properties(of_metadata); });
    if (own.empty()) return;
    alter_table(scope_, alter_, [&](catalog::Table& table) {
      for (const std::string& key : own) table.properties.erase(key);
    });
  }

  /// The table stays in its folder, since its metadata records full paths.
  void operator()(const AlterTable::Rename& rename) const {
    catalog::Table target = table_;
    std::tie(target.database, target.name) = scope_.names.key_of(rename.to);
    scope_.names.require_database(target.database);
    const bool is_in_namespace = tables::is_in_namespace(scope_, table_);
    if (is_in_namespace != tables::is_in_namespace(scope_, target)) {
      throw Error(ErrorCode::Unsupported, "a table cannot be renamed into another catalog", rename.to.position);
    }
    const auto require_free = [&] {
      if (!scope_.catalog.tables().find(target.database, target.name)) return;
      throw Error(ErrorCode::AlreadyExists, fmt::format("`{}` already exists", target.name), rename.to.position);
    };
    const std::unique_ptr<tables::IcebergCatalog> other = tables::other_catalog_of(scope_, table_);
    if (is_in_namespace) {
      require_free();
      other->rename(table_, target);
      return scope_.stores.transact([&] { scope_.catalog.tables().put(target); });
    }
    alter_table(scope_, alter_, [&](catalog::Table& table) {
      require_free();
      // A linked table keeps its name in its own catalog.
      if (other) table.properties.emplace("name", table.database + "." + table.name);
      table.database = target.database;
      table.name = target.name;
    });
  }

  void operator()(const AlterTable::AddColumns& add) const {
    edit_schema([&](tables::SchemaEditor& editor) {
      if (add.replace) return editor.replace(add.columns);
      for (const hiveql::ColumnDefinition& column : add.columns) editor.add(column);
    });
  }

  void operator()(const AlterTable::ChangeColumn& change) const {
    edit_schema([&](tables::SchemaEditor& editor) { editor.change(change); });
  }

  void operator()(const AlterTable::DropColumn& drop) const {
    edit_schema([&](tables::SchemaEditor& editor) { editor.drop(drop.column, drop.if_exists); });
  }

  void operator()(const AlterTable::SetPartitionSpec& set) const {
    commit([&](iceberg::TableUpdate& update) {
      update.set_spec(tables::spec_fields(set.fields, update.result().schema(), update.result().specs));
    });
  }

  void operator()(const AlterTable::SetSnapshot& set) const {
    const SnapshotTarget target(scope_, set);
    commit([&](iceberg::TableUpdate& update) { update.set_current(target.in(update.result())); });
  }

  void operator()(const AlterTable::SetLocation& /*set*/) const {
    refuse("SET LOCATION", "its metadata records full paths: copy it with CREATE TABLE ... AS SELECT");
  }

  void operator()(const AlterTable::SetFormat& /*set*/) const {
    refuse("SET FILEFORMAT or SET SERDE", "Dipper writes its files as Parquet");
  }

 private:
  [[noreturn]] void refuse(std::string_view clause, std::string hint) const {
    throw Error(ErrorCode::Unsupported, fmt::format("`{}` is an Iceberg table, which takes no {}", table_.name, clause),
                Hint{std::move(hint)}, alter_.table.position);
  }

  /// Throws for a property that no statement can change.
  [[nodiscard]] bool is_of_definition(const std::string& key) const {
    const tables::PropertyHome home = tables::home_of_property(key);
    if (home == tables::PropertyHome::Metadata) return false;
    if (tables::is_about_dropping(key) && !tables::is_in_namespace(scope_, table_)) return true;
    std::string hint;
    if (key == "EXTERNAL") hint = "external.table.purge says whether DROP TABLE removes its files";
    if (key == catalog::kMetadataLocation) hint = "set it in a statement of its own";
    throw Error(
        ErrorCode::InvalidArgument,
        fmt::format("the property {} of the Iceberg table `{}` cannot be changed this way", excerpt(key), table_.name),
        Hint{hint});
  }

  void commit(const std::function<void(iceberg::TableUpdate&)>& change) const {
    iceberg::commit_with_retries(tables::operations_of(scope_, table_), nullptr, scope_.context.cancellation, change);
    scope_.stores.forget_iceberg_metadata();
  }

  void edit_schema(const std::function<void(tables::SchemaEditor&)>& edit) const {
    commit([&](iceberg::TableUpdate& update) {
      tables::SchemaEditor editor(update, table_.name);
      edit(editor);
      editor.finish();
      tables::check_policies_survive(scope_, table_, update.base()->schema(), update.result().schema());
    });
    scope_.stores.transact([&] { tables::follow_renamed_columns(scope_, table_); });
  }

  /// This also mends a table whose current metadata file is lost.
  void point_at(const std::string& file) const {
    scope_.access.require_admin(catalog::kMetadataLocation);
    if (tables::is_location_based(table_) || tables::other_catalog_of(scope_, table_)) {
      refuse("metadata_location", "this catalog is not the one that keeps its metadata");
    }
    const iceberg::MetadataPtr next =
        iceberg::read_metadata(scope_.stores.storage(), iceberg::location_of(scope_.stores.locate(file)));
    const std::string current = text_setting(table_.properties, catalog::kMetadataLocation);
    const std::optional<std::string> uuid = find_property(table_.properties, "uuid");
    if ((uuid ? *uuid : tables::metadata_of(scope_, table_)->uuid) != next->uuid) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("{} is of another table than `{}`: their uuids differ", excerpt(file), table_.name),
                  Hint{"define a new table with that metadata_location"});
    }
    const auto edit = [&](catalog::Table table) { return tables::definition_after(std::move(table), nullptr, *next); };
    if (!tables::swap_metadata(scope_, table_, current, edit)) throw tables::changed_meanwhile(table_);
  }

  const WriteScope& scope_;
  const AlterTable& alter_;
  const catalog::Table& table_;
};

}  // namespace

void alter_iceberg_table(const WriteScope& scope, const AlterTable& alter, const catalog::Table& table) {
  std::visit(IcebergAlterer(scope, alter, table), alter.action);
}

}  // namespace dipper::statements
