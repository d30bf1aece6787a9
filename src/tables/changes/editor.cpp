#include "tables/changes/editor.h"

#include <algorithm>

#include "engine/translation.h"
#include "tables/folder/rewrite.h"

namespace dipper::tables {

catalog::Table require_editable(const CatalogScope& scope, const hiveql::TableName& name, std::string_view statement) {
  catalog::Table table = scope.names.require_table(name);
  return has(table, Capability::Snapshots) ? table : require_rewritable(scope, name, statement);
}

ChangeSummary summarise_changes(const ReadScope& scope, std::int64_t changes) {
  ChangeSummary summary;
  for (const std::vector<Value>& file :
       scope.executor.values_of(scope.executor.job(engine::summarise_changes(changes)))) {
    summary.rows += file[2].integer();
    if (file[0].is_null()) continue;
    summary.most_matches = std::max(summary.most_matches, file[1].integer());
    if (file[2].integer() > 0) summary.files[file[0].integer()] = file[2].integer();
  }
  return summary;
}

void write_changes(const ReadScope& scope, TableEditor& editor, const TablePart& part, std::int64_t changes,
                   const ChangeSummary& summary) {
  if (summary.rows == 0) return;
  const TableEditor::Rows rows = editor.rows(part);
  std::vector<std::int64_t> ids;
  for (const auto& [id, count] : summary.files) ids.push_back(id);
  const std::vector<lake::DataFile> touched = rows->files_with(ids);
  // A file whose every row changes has none to keep.
  std::vector<lake::DataFile> read = touched;
  std::erase_if(read, [&](const lake::DataFile& file) { return editor.rows_in(file) == summary.files.at(file.id); });
  // A dimension's events keep only the columns that its source still has.
  const TableEditor::Rows kept = rows->only(read, /*is_exact=*/part.role == TablePart::Role::Rows);
  editor.replace(part, touched, engine::apply_changes(changes, kept, scope.binder, scope.dialect));
}

}  // namespace dipper::tables
