// What each kind of statement needs before it starts. The tables that a query reads are judged as it names them.
#include <algorithm>

#include "common/overloaded.h"
#include "session/statements/statements.h"
#include "session/tables/route.h"

namespace dipper::session {
namespace {

using catalog::Table;

/// A statement without a call here does not compile.
class Needs {
 public:
  explicit Needs(State& state) : state_(state), access_(state.access) {}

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
  // These are judged in the transaction that finds what they change.
  void operator()(const hiveql::CreateView& /*create*/) {}
  void operator()(const hiveql::GrantRoles& /*grant*/) {}
  void operator()(const hiveql::GrantPrivileges& /*grant*/) {}
  void operator()(const hiveql::SetRole& /*set*/) {}
  void operator()(const hiveql::ShowRoles& /*show*/) {}
  void operator()(const hiveql::ShowGrants& /*show*/) {}
  void operator()(const hiveql::ShowTrash& /*show*/) {}
  void operator()(const hiveql::PurgeTrash& /*purge*/) {}

  void operator()(const hiveql::RunFile& /*file*/) { access_.require_admin("SOURCE"); }
  void operator()(const hiveql::CreateMacro& /*create*/) { access_.require_admin("functions"); }
  void operator()(const hiveql::CreateFunction& /*create*/) { access_.require_admin("functions"); }
  void operator()(const hiveql::DropFunction& /*drop*/) { access_.require_admin("functions"); }
  void operator()(const hiveql::DefineRole& /*define*/) { access_.require_admin("roles"); }
  void operator()(const hiveql::SetOwner& /*set*/) { access_.require_admin("owners"); }
  void operator()(const hiveql::Set& set) {
    if (set.value) access_.require_setting(set.key);
  }

  void operator()(const hiveql::Insert& insert) {
    if (insert.directory) return access_.require_naming("writing to a directory");
    on(insert.table, Right::Insert);
    if (insert.overwrite) on(insert.table, Right::Delete);
  }
  void operator()(const hiveql::MultiInsert& inserts) {
    for (const hiveql::Insert& insert : inserts.branches) (*this)(insert);
  }
  void operator()(const hiveql::LoadData& load) {
    access_.require_naming("LOAD DATA");
    on(load.table, Right::Insert);
  }
  void operator()(const hiveql::Merge& merge) {
    for (const hiveql::Merge::Clause& clause : merge.clauses) {
      on(merge.table,
         std::array{Right::Update, Right::Delete, Right::Insert}.at(static_cast<std::size_t>(clause.action)));
    }
    if (const std::optional<Table> table = state_.pin(merge.table)) access_.require_unmasked(*table);
  }
  void operator()(const hiveql::ApplyChanges& apply) {
    rewrite_or_create(apply.table);
    if (apply.type == 4) rewrite_or_create({apply.table.database, apply.table.name + "_history"});
  }

  void operator()(const hiveql::CreateTable& create) {
    if (!create.storage_handler.empty()) access_.require_naming("defining a Kafka table");
    if (!create.location.empty()) access_.require_naming("LOCATION");
    if (!create.temporary) to_create(create.table);
    if (create.like && on_readable(*create.like, Right::Select).kind == Table::Kind::Topic) {
      access_.require_naming("defining a Kafka table");
    }
  }
  void operator()(const hiveql::DropTable& drop) { on(drop.table, Right::Drop); }
  void operator()(const hiveql::UndropTable& undrop) { to_create(undrop.table); }
  void operator()(const hiveql::TruncateTable& truncate) { on(truncate.table, Right::Truncate); }
  void operator()(const hiveql::CheckTable& check) { on(check.table, Right::Repair); }
  void operator()(const hiveql::Concatenate& concatenate) { on(concatenate.table, Right::Alter); }
  void operator()(const hiveql::AnalyzeTable& analyze) { on(analyze.table, Right::Alter); }
  void operator()(const hiveql::SetMask& set) { on(set.table, Right::Alter); }

  void operator()(const hiveql::AlterTable& alter) {
    using Alter = hiveql::AlterTable;
    const std::optional<Table> table = on(alter.table, Right::Alter);
    const auto* set = std::get_if<Alter::SetProperties>(&alter.action);
    const bool repoints = std::holds_alternative<Alter::UnsetProperties>(alter.action) ||
                          (set != nullptr && set->properties.size() > set->properties.count("comment"));
    if (table && table->kind == Table::Kind::Topic && repoints) access_.require_naming("a Kafka table's properties");
    if (std::holds_alternative<Alter::SetLocation>(alter.action)) access_.require_naming("LOCATION");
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
    if (std::visit(Overloaded{add, other}, alter.action)) access_.require_naming("LOCATION");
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
    if (describe.detail != hiveql::DescribeTable::Detail::Plain) on_readable(describe.table, Right::Select);
    describe.partition.empty() ? to_describe(describe.table) : to_list_partitions(describe.table);
  }
  void operator()(const hiveql::ShowPartitions& show) { to_list_partitions(show.table); }

  void operator()(const hiveql::CreateDatabase& create) {
    if (!create.location.empty()) access_.require_naming("LOCATION");
    if (create.name == Topics::kDatabase || create.name == kAuditDatabase) {
      access_.require_admin("the name " + create.name);
    }
    access_.require(Right::Create, security::Object{create.name});
  }
  void operator()(const hiveql::DropDatabase& drop) {
    if (!state_.catalog.find_database(drop.name)) return;
    access_.require(Right::Drop, security::Object{drop.name});
    if (access_.checks_grants()) return;
    for (const Table& table : state_.catalog.tables(drop.name)) access_.require(Right::Drop, table);
  }
  void operator()(const hiveql::DescribeDatabase& describe) {
    if (state_.catalog.find_database(describe.name)) access_.require(Right::See, security::Object{describe.name});
  }

  // A pipe's body is judged whenever it is translated, with its owner's rights.
  void operator()(const hiveql::CreatePipe& create) {
    to_create(create.name);
    to_set(create.properties);
  }
  void operator()(const hiveql::AlterPipe& alter) {
    to_manage(alter.name);
    if (std::holds_alternative<hiveql::AlterPipe::SetOwner>(alter.action)) access_.require_admin("owners");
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
    std::optional<Table> table = state_.pin(name);
    if (table) access_.require(right, *table);
    return table;
  }

  Table on_readable(const hiveql::TableName& name, Right right) {
    state_.pin(name);
    Table table = state_.require_readable(name);
    access_.require(right, table);
    return table;
  }

  void to_create(const hiveql::TableName& name) {
    const auto [database, own] = state_.key_of(name);
    state_.require_database(database);
    access_.require(Right::Create, security::Object{database, own});
  }

  void rewrite_or_create(const hiveql::TableName& name) {
    const std::optional<Table> table = on(name, Right::Insert);
    if (!table) return to_create(name);
    for (const Right right : {Right::Update, Right::Delete}) access_.require(right, *table);
    access_.require_unmasked(*table);
  }

  /// A build reads every column, and its errors quote records. An owner could drop the table's own masks anyway.
  void to_index(const hiveql::TableName& name) {
    const std::optional<Table> table = on(name, Right::Index);
    if (table && state_.service.access_control()->has_ranger()) access_.require_unmasked(*table);
  }

  void to_describe(const hiveql::TableName& name) {
    state_.pin(name);
    const Table table = state_.require_readable(name);
    std::vector<Field> columns = visible_fields(state_, table);
    access_.keep_readable(table, columns);
    access_.require(columns.empty() ? Right::Select : Right::See, table);
  }

  void to_list_partitions(const hiveql::TableName& name) {
    const std::optional<Table> table = on(name, Right::See);
    if (table) access_.require_unmasked(*table, table->partition_keys);
  }

  void to_set(const Properties& settings) {
    for (const auto& [key, value] : settings) access_.require_setting(key);
  }

  void to_manage(const hiveql::TableName& name) {
    const auto [database, own] = state_.key_of(name);
    const std::optional<catalog::Pipe> pipe = state_.catalog.find_pipe(database, own);
    if (pipe && !access_.may_manage(*pipe)) access_.deny("OWNER", database + "/" + own);
  }

  State& state_;
  Access& access_;
};

}  // namespace

void authorize(State& state, const hiveql::Statement& statement) {
  // The settings of Spark and of the lake are closed even where no rights are checked.
  const bool gives_settings = std::holds_alternative<hiveql::Set>(statement) ||
                              std::holds_alternative<hiveql::CreatePipe>(statement) ||
                              std::holds_alternative<hiveql::AlterPipe>(statement);
  if (state.access.is_checked() || gives_settings) std::visit(Needs(state), statement);
}

void authorize_writes(State& state, const Route& route) {
  if (!state.access.is_checked()) return;
  Needs needs(state);
  std::visit(needs, route.body.statement);
  if (!route.bad_records) return;
  state.access.require_unmasked(state.require_table(route.source_name));
  needs.append_or_create(*route.bad_records);
}

}  // namespace dipper::session
