#include "tables/binder.h"

#include "hiveql/parser.h"
#include "scan/plan.h"
#include "tables/kind.h"
#include "tables/topic/topic.h"

namespace dipper::tables {

Binder Binder::with_part(hiveql::TableName source, scan::Plan part) const {
  Binder binder = *this;
  binder.source_ = std::move(source);
  binder.part_ = std::make_shared<scan::Plan>(std::move(part));
  return binder;
}

engine::TableMeaning Binder::table(const hiveql::TableName& name, const std::string& database,
                                   engine::Definer* definer) {
  const ReadScope& scope = *scope_;
  const hiveql::TableName full{name.database.empty() ? database : name.database, name.name, name.position};
  // A mask's own subquery reads the whole topic.
  const bool is_part = part_ && full == source_ && (definer == nullptr || !definer->viewer);
  if (is_part && !scope.access.is_checked()) return engine::TopicTable{part_->table, part_};

  scope.stores.deliver_outbox();
  const catalog::Table table = scope.names.require_readable(full, definer != nullptr);
  if (!table.unreadable.empty()) {
    if (definer == nullptr) scope.access.require(Right::See, table);
    refuse_unreadable(table, name.position);
  }
  // Opening such a table may already use the server's credentials.
  if (!is_part && definer == nullptr && has(table, Capability::Credentials) &&
      !scope.access.allows(Right::See, table)) {
    scope.access.require(Right::Select, table);
  }
  const std::unique_ptr<TableSource> source =
      is_part ? source_of_part(table, part_) : kind_of(table).source(scope, table);
  // The definition must be no older than the snapshot, so it is read again.
  if (source->take_snapshot(scope)) return this->table(name, database, definer);

  const bool is_at_server = scope.context.instance.access_control() != nullptr;
  auto policy = is_at_server ? scope.policies.policy_for(table, source->all_columns(), definer) : nullptr;
  engine::TableMeaning meaning = source->scan(scope, definer);
  std::visit([&](auto& scan) { scan.policy = std::move(policy); }, meaning);
  return meaning;
}

std::shared_ptr<const engine::PipeRows> Binder::pipe(const hiveql::TableName& name, const std::string& database) {
  const hiveql::TableName full{name.database.empty() ? database : name.database, name.name, name.position};
  std::shared_ptr<const engine::PipeRows>& rows = scope_->snapshots.rows_of_pipe(full.database, full.name);
  if (!rows) rows = std::make_shared<engine::PipeRows>(read_pipe_(*scope_, full));
  return rows;
}

std::optional<engine::UserFunction> Binder::function(const std::string& name, const std::string& database) {
  const auto& hosted = scope_->context.host_functions;
  if (const auto host = hosted.find(name); host != hosted.end()) return host->second;
  const std::optional<catalog::Function> stored = scope_->names.find_function(name, database);
  if (!stored) return std::nullopt;
  if (stored->body.empty()) return engine::NativeFunction{stored->library, stored->symbol};
  return engine::Macro{fields_of(stored->parameters), hiveql::parse_expression(stored->body), stored->database};
}

void Binder::check_cancelled() { scope_->context.cancellation.check(); }

std::vector<std::string> Binder::function_names() { return scope_->names.function_names(); }

}  // namespace dipper::tables
