#include "tables/folder/partition_clause.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "engine/partition_values.h"
#include "engine/translation.h"
#include "tables/folder/file_tables.h"

namespace dipper::tables {
namespace {

/// Every value passes through its text, as the name of a folder does.
Value value_for(const ReadScope& scope, const catalog::Table& table, const Field& key, const hiveql::Expr& expr) {
  // A time that names no zone is in the session's.
  const engine::Typed given = engine::evaluate_constant(
      key.type.kind == Kind::Instant ? hiveql::Expr{hiveql::Cast{hiveql::Box(expr), key.type}, expr.position} : expr,
      scope.binder, scope.dialect);
  // Only a folder's name takes the empty text for NULL.
  if (!has(table, Capability::Folders) && given.type == key.type) return *given.constant;
  const std::string text = given.type.is_nested() ? given.type.name() : engine::key_text(*given.constant, given.type);
  const std::optional<Value> value = given.type.is_nested() ? std::nullopt : engine::parse_key(text, key.type);
  if (value) return *value;
  throw Error(ErrorCode::WrongType,
              fmt::format("the partition key `{}` of type {} cannot be {}", key.name, key.type.name(), excerpt(text)),
              Hint{key.type.is_time() ? "write it as '2031-04-09', in quotes" : ""}, expr.position);
}

bool meets(const Value& value, const std::string& comparison, const Value& bound) {
  // A clause can name the NULL partition, but no comparison with a value takes it in.
  if (comparison == "=") return value == bound;
  if (comparison == "!=") return !value.is_null() && value != bound;
  if (value.is_null() || bound.is_null()) return false;
  return (value == bound && comparison.ends_with('=')) || (comparison.starts_with('<') ? value < bound : value > bound);
}

}  // namespace

PartitionClause::PartitionClause(const ReadScope& scope, const catalog::Table& table, const hiveql::PartitionSpec& spec)
    : scope_(scope),
      table_(table),
      keys_(fields_of(table.partition_keys)),
      position_(spec.empty() ? Position() : spec[0].position) {
  if (!spec.empty() && keys_.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` is not a partitioned table", table.name), position_);
  }
  const std::vector<std::string> names = names_of(keys_);
  std::set<std::string> named;
  for (const hiveql::PartitionTerm& term : spec) {
    const std::size_t key = std::ranges::find(names, term.key) - names.begin();
    if (key == names.size()) {
      throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no partition key `{}`", table.name, term.key),
                  suggest(term.key, names, "its keys are " + join(names, ", ")), term.position);
    }
    if ((!term.value || term.comparison == "=") && !named.insert(term.key).second) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("the key `{}` is named twice", term.key), term.position);
    }
    if (term.value) terms_.push_back({key, term.comparison, value_for(scope, table, keys_[key], *term.value)});
  }
}

std::map<std::size_t, Value> PartitionClause::fixed() const {
  std::map<std::size_t, Value> values;
  for (const Term& term : terms_) {
    if (term.comparison == "=") values[term.key] = term.value;
  }
  return values;
}

std::string PartitionClause::name() const {
  const std::map<std::size_t, Value> given = fixed();
  std::vector<Value> values;
  for (const Field& key : keys_) {
    if (!given.contains(values.size())) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("the partition needs a value for the key `{}`", key.name),
                  Hint{"write PARTITION (key = value, ...) with every key"}, position_);
    }
    values.push_back(given.at(values.size()));
  }
  return engine::partition_name(values, keys_);
}

catalog::Partition PartitionClause::registered() const {
  if (auto partition = scope_.stores.catalog_of(table_).partitions().find(table_.id, name())) {
    return std::move(*partition);
  }
  throw Error(ErrorCode::UnknownName, fmt::format("`{}` has no partition {}", table_.name, name()),
              Hint{"SHOW PARTITIONS lists them"}, position_);
}

std::vector<catalog::Partition> PartitionClause::matching() const {
  catalog::PartitionFilter filter{fixed().size() == keys_.size() ? name() : ""};
  for (const auto& [key, value] : fixed()) {
    if (auto test = engine::key_test(key, keys_[key].type, catalog::KeyTest::Operator::Equal, value)) {
      filter.test.parts.push_back(std::move(*test));
    }
  }
  std::vector<catalog::Partition> partitions = partitions_of(scope_.stores.catalog_of(table_), table_, filter);
  std::erase_if(partitions, [&](const catalog::Partition& partition) {
    const std::vector<Value> values = engine::key_values(partition.name, keys_);
    return !std::ranges::all_of(terms_,
                                [&](const Term& term) { return meets(values[term.key], term.comparison, term.value); });
  });
  return partitions;
}

}  // namespace dipper::tables
