#include "tables/binder.h"

#include <algorithm>

#include "common/strings/text.h"
#include "formats/inference/columns.h"
#include "hiveql/parser.h"
#include "scan/plan.h"
#include "tables/iceberg/binding.h"
#include "tables/kind.h"
#include "tables/path/path_table.h"
#include "tables/topic/inferred.h"
#include "tables/topic/pinned.h"
#include "tables/topic/topic.h"

namespace dipper::tables {
namespace {

/// A topic without DDL can show one value under several names, and a policy knows only one of them.
std::shared_ptr<const engine::TablePolicy> table_policy(const ReadScope& scope, const catalog::Table& table,
                                                        std::vector<Field> columns, engine::Definer* definer) {
  const InferredTable* topic = object_of(table).is_topic ? scope.topics.inferred(table.name) : nullptr;
  if (topic == nullptr) return scope.policies.policy_for(table, columns, definer);
  const std::string payload(formats::inference::kPayload);
  if (topic->is_wrapped() && std::ranges::count(columns, payload, &Field::name) == 0) {
    columns.push_back({payload, Kind::String});
  }
  auto policy = scope.policies.policy_for(table, columns, definer);
  if (!policy) return policy;
  const auto is_masked = [&](const std::string& column) {
    return policy->blanks.contains(column) ||
           std::ranges::count(policy->rules, column, &engine::TablePolicy::Rule::column) > 0;
  };
  if (topic->is_wrapped() && is_masked(payload)) {
    scope.access.deny("UNMASKED SELECT", object_of(table).path(),
                      "the topic's columns are the fields of `payload`, which is masked or not granted");
  }
  if (std::ranges::none_of(columns, is_masked, &Field::name)) return policy;
  const auto stricter = std::make_shared<engine::TablePolicy>(*policy);
  for (const std::string& copy : topic->copies()) stricter->blanks.insert(copy);
  return stricter;
}

}  // namespace

Binder Binder::with_part(hiveql::TableName source, scan::Plan part) const {
  Binder binder = *this;
  binder.source_ = std::move(source);
  binder.part_ = std::make_shared<scan::Plan>(std::move(part));
  return binder;
}

Binder Binder::with_pinned(std::shared_ptr<const PinnedTopic> pinned) const {
  Binder binder = *this;
  binder.pinned_ = std::move(pinned);
  return binder;
}

engine::TableMeaning Binder::table(const hiveql::TableName& name, const std::string& database,
                                   engine::Definer* definer) {
  const ReadScope& scope = *scope_;
  const hiveql::TableName full{name.database.empty() ? database : name.database, name.name, name.position};
  // A mask's own subquery reads the whole topic.
  const bool is_part = part_ && !name.as_of && full == source_ && (definer == nullptr || !definer->viewer);
  if (is_part && !scope.access.is_checked()) return engine::TopicTable{part_->table, part_};

  scope.stores.deliver_outbox();
  const PathTable* at_path = name.is_path() ? &table_at_path(scope, name, definer) : nullptr;
  if (at_path != nullptr && at_path->rows) return engine::FileTable{at_path->rows};
  const std::optional<catalog::Table> described =
      at_path != nullptr ? std::nullopt : described_table(scope, full, definer != nullptr);
  std::optional<catalog::Table> known = at_path != nullptr ? at_path->definition : described;
  if (is_part && pinned_) known = pinned_->require_readable(scope, definer != nullptr);
  const catalog::Table table = known ? *known : scope.names.require_readable(full, definer != nullptr);
  if (!table.unreadable.empty()) {
    if (definer == nullptr) scope.access.require(Right::See, table);
    refuse_unreadable(table, name.position);
  }
  // Opening such a table may already use the server's credentials.
  if (!is_part && definer == nullptr && (has(table, Capability::Credentials) || has(table, Capability::Snapshots)) &&
      !scope.access.allows(Right::See, table)) {
    scope.access.require(Right::Select, table);
  }
  if (described) {
    return bind_metadata_table(scope, table, {full.database, name.name, name.position, name.as_of}, definer);
  }
  if (name.as_of) return bind_version(scope, table, *name.as_of, definer);
  const std::unique_ptr<TableSource> source =
      is_part ? source_of_part(table, part_) : kind_of(table).source(scope, table);
  // The definition must be no older than the snapshot, so it is read again.
  if (source->take_snapshot(scope)) return this->table(name, database, definer);

  const bool is_at_server = scope.context.instance.access_control() != nullptr;
  auto policy = is_at_server ? table_policy(scope, table, source->all_columns(), definer) : nullptr;
  engine::TableMeaning meaning = source->scan(scope, definer);
  std::visit([&](auto& scan) { scan.policy = std::move(policy); }, meaning);
  return meaning;
}

const engine::InferredColumns* Binder::inferred_columns(const scan::Table& topic) {
  if (pinned_ && topic.definition().name == display_name(*scope_, pinned_->table)) return &pinned_->inferred;
  const InferredTable* inferred = scope_->topics.inferred(lower(topic.topic()));
  const bool is_it = inferred != nullptr && display_name(*scope_, inferred->table()) == topic.definition().name;
  return is_it ? &inferred->columns() : nullptr;
}

/// A search would tell of the fields in rows that the user may not see.
engine::SoughtField::Outcome Binder::find_field(const engine::SoughtField& sought) {
  if (pinned_ && sought.parent.table == pinned_->table.name) return {};
  return scope_->topics.inferred(sought.parent.table)->find_field(sought, scope_->policies.restrictions() == 0);
}

bool Binder::complete_types(const Origin& origin) {
  if (pinned_ && origin.table == pinned_->table.name) return false;
  return scope_->policies.restrictions() == 0 && scope_->topics.inferred(origin.table)->complete();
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
