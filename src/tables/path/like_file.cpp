#include "tables/path/like_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "lake/storage_format.h"
#include "tables/path/path_table.h"

namespace dipper::tables {
namespace {

/// The words that LIKE FILE takes for the file's format. The first is the one to show.
std::vector<std::string> words_for_file(const catalog::Table& file) {
  if (has(file, Capability::Snapshots)) return {"ICEBERG"};
  if (file.serde == lake::kJsonSerde) return {"JSONFILE", "JSON"};
  if (file.serde == lake::kCsvSerde) return {"TEXTFILE", "CSV"};
  const std::string word(lake::storage_format_of(file.serde).stored_as);
  return {word, word + "FILE"};
}

}  // namespace

void take_file_columns(const ReadScope& scope, const hiveql::CreateTable& create, catalog::Table& table) {
  const auto& [format, path, position] = create.like_file.value();
  const catalog::Table& file = table_at_path(scope, {hiveql::TableName::kPath, path, position}).definition;
  const std::vector<std::string> words = words_for_file(file);
  if (std::ranges::count(words, upper(format)) == 0) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is {}, not {}", file.name, words[0], upper(format)),
                Hint{fmt::format("write LIKE FILE {}", words[0])}, position);
  }
  table.columns = file.columns;
  // An Iceberg table's PARTITIONED BY may name a column without declaring it.
  std::erase_if(table.columns, [&](const catalog::Column& column) {
    const auto key = std::ranges::find(create.partitioned_by, column.name, &hiveql::ColumnDefinition::name);
    return key != create.partitioned_by.end() && !key->type.is_void();
  });
  const hiveql::FileFormat& named = create.format;
  const bool has_format = !named.stored_as.empty() || !named.serde.empty() || named.delimited;
  if (has_format || !has(table, Capability::Folders) || !has(file, Capability::Folders)) return;
  if (!lake::storage_format_of(file.serde).takes_row_format()) {
    table.serde = file.serde;
  } else if (!create.location.empty()) {
    throw Error(ErrorCode::InvalidArgument, "LIKE FILE gives a table over text files only its columns",
                Hint{"say how the files are written, with STORED AS JSONFILE or ROW FORMAT"}, position);
  }
}

}  // namespace dipper::tables
