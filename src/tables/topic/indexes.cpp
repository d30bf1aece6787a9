#include "tables/topic/indexes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "settings/topics.h"

namespace dipper::tables {
namespace {

using scan::Metadata;

std::string indexes_folder(const CatalogScope& scope) { return scope.stores.folder() / "indexes"; }

std::size_t field_named(const std::vector<Field>& fields, const std::string& name, const std::string& owner,
                        Position position) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  if (found != fields.end()) return found - fields.begin();
  throw Error(ErrorCode::UnknownName, fmt::format("{} has no `{}`", owner, name), suggest(name, names_of(fields)),
              position);
}

/// The text in the second place of a call with this name, or null.
const std::string* text_argument(const hiveql::Call* call, std::string_view name) {
  if (call == nullptr || call->name != name || call->arguments.size() != 2) return nullptr;
  const auto* literal = call->arguments[1].as<hiveql::Literal>();
  return literal != nullptr && literal->kind == Kind::String ? &literal->text : nullptr;
}

/// An array stands for all its elements, and a map for all its values.
void enter_collections(scan::Subject& subject, const scan::Table& table) {
  while (subject.type(table).kind == Kind::Array || subject.type(table).kind == Kind::Map) subject.path.emplace_back();
}

scan::Subject named_subject(const hiveql::Expr& expr, const scan::Table& table) {
  if (const auto* column = expr.as<hiveql::Name>()) {
    return {field_named(table.columns(), column->name, fmt::format("`{}`", table.definition().name), expr.position)};
  }
  if (const auto* member = expr.as<hiveql::Member>()) {
    scan::Subject subject = named_subject(*member->object, table);
    enter_collections(subject, table);
    const Type& type = subject.type(table);
    subject.path.push_back({field_named(type.kind == Kind::Struct ? type.fields : std::vector<Field>(), member->name,
                                        type.name(), expr.position)});
    return subject;
  }
  const auto* call = expr.as<hiveql::Call>();
  if (const std::string* key = text_argument(call, "index")) {
    scan::Subject subject = named_subject(call->arguments[0], table);
    const bool has_text_keys = subject.type(table).kind == Kind::Map && subject.type(table).key().is_text();
    subject.path.push_back({.key = *key});
    if (has_text_keys) return subject;
  }
  const std::string* header = text_argument(call, "kafka_header");
  if (header != nullptr &&
      named_subject(call->arguments[0], table) == scan::Subject{table.index_of(Metadata::Headers)}) {
    return scan::Subject::headers(table, *header);
  }
  throw Error(ErrorCode::Unsupported, fmt::format("{} cannot be indexed", hiveql::print(expr)),
              Hint{"name a column, a struct's field, m['key'] of a map, or kafka_header(`__headers`, 'name')"},
              expr.position);
}

}  // namespace

scan::Subject indexed_subject(const hiveql::Expr& expr, const scan::Table& table, bool for_grams) {
  scan::Subject subject = named_subject(expr, table);
  if (subject == scan::Subject{table.index_of(Metadata::Headers)}) return scan::Subject::headers(table, std::nullopt);
  enter_collections(subject, table);
  const auto refuse = [&](ErrorCode code, const std::string& reason, const char* hint) {
    throw Error(code, fmt::format("{} cannot be indexed: {}", hiveql::print(expr), reason), Hint{hint}, expr.position);
  };
  const std::optional<Metadata> metadata = table.metadata_at(subject.column);
  if (metadata == Metadata::Partition || metadata == Metadata::Offset || metadata == Metadata::Error) {
    refuse(ErrorCode::Unsupported, "it is no part of a record's data", "`__partition` and `__offset` need no index");
  }
  const Type& type = subject.type(table);
  if (type.is_nested()) refuse(ErrorCode::WrongType, "it is a " + type.name(), "name one of its fields");
  if (for_grams && !scan::is_bytes(type)) {
    refuse(ErrorCode::WrongType, "NGRAM takes text, not " + type.name(), "give it a BLOOM index");
  }
  return subject;
}

scan::Index compile_index(const CatalogScope& scope, const catalog::Index& index, const scan::Table& table) {
  scan::Index compiled{
      index.name, indexes_folder(scope) + "/" + index.id, {}, static_cast<std::size_t>(index.gram_bytes)};
  try {
    for (const std::string& column : index.columns) {
      scan::Subject subject = indexed_subject(hiveql::parse_expression(column), table, index.gram_bytes > 0);
      // Every index has its bounds.
      if (subject.column != table.index_of(Metadata::Timestamp)) compiled.subjects.push_back(std::move(subject));
    }
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("the index `{}` no longer suits its table: {}", index.name, error.what()),
                Hint{"drop it, and create another"});
  }
  return compiled;
}

std::vector<std::shared_ptr<const scan::Index>> indexes_for_queries(const CatalogScope& scope,
                                                                    const catalog::Table& table,
                                                                    const scan::Table& topic) {
  std::vector<std::shared_ptr<const scan::Index>> indexes;
  if (table.temporary || !settings::kKafkaIndexes.read(topic.definition().properties)) return indexes;
  for (const catalog::Index& index : scope.catalog.indexes().list(table.id)) {
    try {
      indexes.push_back(std::make_shared<scan::Index>(compile_index(scope, index, topic)));
    } catch (const Error& error) {
      scope.context.notice_once()(error.full_text());
    }
  }
  return indexes;
}

void remove_dropped_indexes(const CatalogScope& scope) try {
  storage::Storage& storage = scope.stores.storage();
  // An index is in the catalog before it has a folder, so the folders are listed first.
  const std::vector<storage::Entry> folders = storage.list(indexes_folder(scope));
  const std::vector<catalog::Index> indexes = scope.catalog.indexes().list(std::nullopt);
  for (const storage::Entry& folder : folders) {
    if (std::ranges::count(indexes, folder.name, &catalog::Index::id) == 0) {
      storage.remove(indexes_folder(scope) + "/" + folder.name);
    }
  }
} catch (const Error& error) {
  scope.context.notice(fmt::format("the files of a dropped index remain: {}", error.what()));
}

}  // namespace dipper::tables
