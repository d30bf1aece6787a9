// The rights that each kind of statement needs before it starts. A query's tables are checked as it names them.
#include <algorithm>

#include "common/overloaded.h"
#include "pipes/plan.h"
#include "statements/statements.h"
#include "tables/iceberg/binding.h"

namespace dipper::statements {
namespace {

using catalog::Table;

/// A statement without a call here does not compile.
class Needs {
 public:
  explicit Needs(const CatalogScope& scope) : scope_(scope) {}

  // These show, or act on, only what their user may.
  void operator()(const hiveql::Query& /*query*/) {}
  void operator()(const hiveql::Explain& /*explain*/) {}
  void operator()(const hiveql::Use& /*use*/) {}
  void operator()(const hiveql::Reset& /*reset*/) {}
  void operator()(const hiveql::ShowNames& /*show*/) {}
  void operator()(const hiveql::ShowPipes& /*show*/) {}
  void operator()(const hiveql::ShowJobs& /*show*/) {}
  void operator()(const hiveql::KillQuery& /*kill*/) {}
  void operator()(const hiveql::DescribeFunction& /*describe*/) {}
  // These statements are authorized in the transaction that finds what they change.
  void operator()(const hiveql::CreateView& /*create*/) {}
  void operator()(const hiveql::GrantRoles& /*grant*/) {}
  void operator()(const hiveql::GrantPrivileges& /*grant*/) {}
  void operator()(const hiveql::SetRole& /*set*/) {}
  void operator()(const hiveql::ShowRoles& /*show*/) {}
  void operator()(const hiveql::ShowGrants& /*show*/) {}
  void operator()(const hiveql::ShowTrash& /*show*/) {}
  void operator()(const hiveql::PurgeTrash& /*purge*/) {}

  void operator()(const hiveql::RunFile& /*file*/) { scope_.access.require_admin("SOURCE"); }
  void operator()(const hiveql::CreateMacro& /*create*/) { scope_.access.require_admin("functions"); }
  void operator()(const hiveql::CreateFunction& /*create*/) { scope_.access.require_admin("functions"); }
  void operator()(const hiveql::DropFunction& /*drop*/) { scope_.access.require_admin("functions"); }
  void operator()(const hiveql::DefineRole& /*define*/) { scope_.access.require_admin("roles"); }
  void operator()(const hiveql::SetOwner& /*set*/) { scope_.access.require_admin("owners"); }
  void operator()(const hiveql::Set& set) {
    if (set.value) scope_.access.require_setting(set.key);
  }

  void operator()(const hiveql::Insert& insert) {
    if (insert.directory) return scope_.access.require_naming("writing to a directory");
    on(insert.table, Right::Insert);
    if (insert.overwrite) on(insert.table, Right::Delete);
  }
  void operator()(const hiveql::MultiInsert& inserts) {
    for (const hiveql::Insert& insert : inserts.branches) (*this)(insert);
  }
  void operator()(const hiveql::LoadData& load) {
    scope_.access.require_naming("LOAD DATA");
    on(load.table, Right::Insert);
  }
  void operator()(const hiveql::Merge& merge) {
    for (const hiveql::Merge::Clause& clause : merge.clauses) {
      on(merge.table,
         std::array{Right::Update, Right::Delete, Right::Insert}.at(static_cast<std::size_t>(clause.action)));
    }
    if (const std::optional<Table> table = scope_.names.pin(merge.table)) scope_.policies.require_unmasked(*table);
  }
  void operator()(const hiveql::ApplyChanges& apply) {
    rewrite_or_create(apply.table);
    if (apply.type == 4) rewrite_or_create({apply.table.database, apply.table.name + "_history"});
  }

  void operator()(const hiveql::CreateTable& create) {
    if (has({.kind = tables::kind_stored_by(create.storage_handler, create.table.position)}, Capability::Credentials)) {
      scope_.access.require_naming("defining a Kafka table");
    }
    if (!create.location.empty()) scope_.access.require_naming("LOCATION");
    if (!create.temporary) to_create(create.table);
    if (create.like && has(on_readable(*create.like, Right::Select), Capability::Credentials)) {
      scope_.access.require_naming("defining a Kafka table");
    }
  }
  void operator()(const hiveql::DropTable& drop) { on(drop.table, Right::Drop); }
  void operator()(const hiveql::UndropTable& undrop) { to_create(undrop.table); }
  void operator()(const hiveql::TruncateTable& truncate) { on(truncate.table, Right::Truncate); }
  void operator()(const hiveql::CheckTable& check) { on(check.table, Right::Repair); }
  void operator()(const hiveql::Concatenate& concatenate) { on(concatenate.table, Right::Alter); }
  void operator()(const hiveql::AnalyzeTable& analyze) { on(analyze.table, Right::Alter); }
  void operator()(const hiveql::ExpireSnapshots& expire) { on(expire.table, Right::Alter); }
  void operator()(const hiveql::OptimizeTable& optimize) {
    // A condition or an order would tell of the values that a mask hides.
    const std::optional<Table> table = on(optimize.table, Right::Alter);
    if (table) scope_.policies.require_unmasked(*table);
  }
  void operator()(const hiveql::SetMask& set) { on(set.table, Right::Alter); }

  void operator()(const hiveql::AlterTable& alter) {
    using Alter = hiveql::AlterTable;
    const std::optional<Table> table = on(alter.table, Right::Alter);
    const auto* set = std::get_if<Alter::SetProperties>(&alter.action);
    const bool repoints = std::holds_alternative<Alter::UnsetProperties>(alter.action) ||
                          (set != nullptr && set->properties.size() > set->properties.count("comment"));
    if (table && has(*table, Capability::Credentials) && repoints) {
      scope_.access.require_naming("a Kafka table's properties");
    }
    if (std::holds_alternative<Alter::SetLocation>(alter.action)) scope_.access.require_naming("LOCATION");
    const auto* rename = std::get_if<Alter::Rename>(&alter.action);
    if (rename != nullptr && table && !table->temporary) to_create(rename->to);
  }
  void operator()(const hiveql::AlterPartitions& alter) {
    using Alter = hiveql::AlterPartitions;
    const auto add = [&](const Alter::Add& action) {
      on(alter.table, Right::AddPartition);
      return std::ranges::any_of(action.partitions, [](const auto& each) { return !each.second.empty(); });
    };
    const auto other = [&]<typename Action>(const Action& /*action*/) {
      on(alter.table, std::is_same_v<Action, Alter::Drop> ? Right::DropPartition : Right::Alter);
      return std::is_same_v<Action, Alter::SetLocation>;
    };
    if (std::visit(Overloaded{add, other}, alter.action)) scope_.access.require_naming("LOCATION");
  }

  void operator()(const hiveql::CreateIndex& create) { to_index(create.table); }
  void operator()(const hiveql::AlterIndex& alter) { to_index(alter.table); }
  void operator()(const hiveql::DropIndex& drop) { on(drop.table, Right::Index); }
  void operator()(const hiveql::ShowIndexes& show) { on(show.table, Right::See); }

  void operator()(const hiveql::ShowTable& show) {
    using Part = hiveql::ShowTable::Part;
    if (show.part == Part::Columns) return to_describe(show.table);
    on_readable(show.table, show.part == Part::Definition ? Right::Share : Right::Select);
  }
  void operator()(const hiveql::DescribeTable& describe) {
    if (describe.table.is_path()) return;  // A path is authorized when it is opened.
    // A metadata table is authorized when it is bound.
    if (tables::described_table(scope_, describe.table, /*is_for_definer=*/false)) return;
    if (describe.detail != hiveql::DescribeTable::Detail::Plain) on_readable(describe.table, Right::Select);
    describe.partition.empty() ? to_describe(describe.table) : to_list_partitions(describe.table);
  }
  void operator()(const hiveql::ShowPartitions& show) { to_list_partitions(show.table); }

  void operator()(const hiveql::CreateDatabase& create) {
    if (!create.location.empty()) scope_.access.require_naming("LOCATION");
    // The namespace would be made with the server's own login to the catalog.
    if (create.name.find('.') != std::string::npos) scope_.access.require_naming("a namespace in a REST catalog");
    if (create.name == tables::Topics::kDatabase || create.name == tables::kAuditDatabase) {
      scope_.access.require_admin("the name " + create.name);
    }
    scope_.access.require(Right::Create, security::Object{create.name});
  }
  void operator()(const hiveql::DropDatabase& drop) {
    if (!scope_.catalog.databases().find(drop.name)) return;
    scope_.access.require(Right::Drop, security::Object{drop.name});
    if (scope_.context.checks_grants()) return;
    // A REST catalog's listing does not show which of its tables have masks under other names.
    if (drop.name.find('.') != std::string::npos) scope_.access.require_admin("dropping a namespace");
    for (const Table& table : scope_.catalog.tables().list(drop.name)) scope_.access.require(Right::Drop, table);
  }
  void operator()(const hiveql::DescribeDatabase& describe) {
    if (scope_.catalog.databases().find(describe.name)) {
      scope_.access.require(Right::See, security::Object{describe.name});
    }
  }

  // A pipe's body is authorized with the owner's rights whenever the body is translated.
  void operator()(const hiveql::CreatePipe& create) {
    to_create(create.name);
    to_set(create.properties);
  }
  void operator()(const hiveql::AlterPipe& alter) {
    to_manage(alter.name);
    if (std::holds_alternative<hiveql::AlterPipe::SetOwner>(alter.action)) scope_.access.require_admin("owners");
    if (const auto* set = std::get_if<hiveql::AlterPipe::SetProperties>(&alter.action)) to_set(set->properties);
  }
  void operator()(const hiveql::RunPipe& run) { to_manage(run.name); }
  void operator()(const hiveql::DropPipe& drop) { to_manage(drop.name); }
  void operator()(const hiveql::ShowPipe& show) { to_manage(show.name); }

  void append_or_create(const hiveql::TableName& name) {
    if (!on(name, Right::Insert)) to_create(name);
  }

 private:
  /// The statement itself reports a table that is missing.
  std::optional<Table> on(const hiveql::TableName& name, Right right) {
    std::optional<Table> table = scope_.names.pin(name);
    if (table) scope_.access.require(right, *table);
    return table;
  }

  Table on_readable(const hiveql::TableName& name, Right right) {
    scope_.names.pin(name);
    Table table = scope_.names.require_readable(name);
    scope_.access.require(right, table);
    return table;
  }

  void to_create(const hiveql::TableName& name) {
    const auto [database, own] = scope_.names.key_of(name);
    scope_.names.require_database(database);
    scope_.access.require(Right::Create, security::Object{database, own});
  }

  void rewrite_or_create(const hiveql::TableName& name) {
    const std::optional<Table> table = on(name, Right::Insert);
    if (!table) return to_create(name);
    for (const Right right : {Right::Update, Right::Delete}) scope_.access.require(right, *table);
    scope_.policies.require_unmasked(*table);
  }

  /// A build reads every column, and its errors quote records. An owner could drop the table's own masks anyway.
  void to_index(const hiveql::TableName& name) {
    const std::optional<Table> table = on(name, Right::Index);
    if (table && scope_.context.instance.access_control()->has_ranger()) scope_.policies.require_unmasked(*table);
  }

  void to_describe(const hiveql::TableName& name) {
    scope_.names.pin(name);
    const Table table = scope_.names.require_readable(name);
    std::vector<Field> columns = visible_fields(scope_, table);
    scope_.policies.keep_readable(table, columns);
    scope_.access.require(columns.empty() ? Right::Select : Right::See, table);
  }

  void to_list_partitions(const hiveql::TableName& name) {
    const std::optional<Table> table = on(name, Right::See);
    if (table) scope_.policies.require_unmasked(*table, table->partition_keys);
  }

  void to_set(const Properties& settings) {
    for (const auto& [key, value] : settings) scope_.access.require_setting(key);
  }

  void to_manage(const hiveql::TableName& name) {
    const auto [database, own] = scope_.names.key_of(name);
    const std::optional<catalog::Pipe> pipe = scope_.catalog.pipes().find(database, own);
    if (pipe && !scope_.access.may_manage(*pipe)) scope_.access.deny("OWNER", database + "/" + own);
  }

  const CatalogScope& scope_;
};

}  // namespace

void authorize(const CatalogScope& scope, const hiveql::Statement& statement) {
  // The settings of Spark and of the lake are closed even where no rights are checked.
  const bool gives_settings = std::holds_alternative<hiveql::Set>(statement) ||
                              std::holds_alternative<hiveql::CreatePipe>(statement) ||
                              std::holds_alternative<hiveql::AlterPipe>(statement);
  if (scope.access.is_checked() || gives_settings) std::visit(Needs(scope), statement);
}

void authorize_writes(const CatalogScope& scope, const pipes::PipePlan& plan) {
  if (!scope.access.is_checked()) return;
  Needs needs(scope);
  std::visit(needs, plan.body.statement);
  if (scope.settings.get(settings::kPipeAddColumns)) scope.access.require(Right::Alter, plan.target);
  if (!plan.bad_records) return;
  scope.policies.require_unmasked(plan.source_table);
  needs.append_or_create(*plan.bad_records);
}

}  // namespace dipper::statements
