#include "tables/insert_queries.h"

namespace dipper::tables {

using hiveql::Insert;

InsertQueries::InsertQueries(const ReadScope& scope, std::span<const Insert> inserts)
    : scope_(scope), inserts_(inserts) {
  if (inserts.size() > 1) shared_.emplace(&*std::get<hiveql::Box<hiveql::Select>>(inserts[0].query.first)->from);
}

std::vector<Field> InsertQueries::columns(const Insert& insert) {
  return engine::translate(insert.query, scope_.binder, scope_.dialect, shared()).columns;
}

engine::Translation InsertQueries::translate(const Insert& insert, const engine::ColumnMapping& mapping) {
  return engine::translate_insert(insert.query, mapping, scope_.binder, scope_.dialect, shared());
}

void InsertQueries::read_shared() {
  if (!shared_) return;
  std::vector<const hiveql::Query*> queries;
  for (const Insert& insert : inserts_) queries.push_back(&insert.query);
  scope_.executor.hold(shared_->id, engine::translate_shared(queries, *shared_, scope_.binder, scope_.dialect));
}

std::vector<std::size_t> listed_columns(const Insert& insert, const std::vector<Field>& columns,
                                        std::size_t otherwise) {
  try {
    return engine::columns_named(insert.columns, columns, otherwise);
  } catch (const Error& error) {
    throw error.at(insert.table.position);
  }
}

}  // namespace dipper::tables
