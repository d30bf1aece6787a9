#include "tables/columns.h"

#include <fmt/format.h>

#include <set>

#include "hiveql/parser.h"
#include "hiveql/printer.h"

namespace dipper::tables {

std::vector<Field> fields_of(const std::vector<catalog::Column>& columns) {
  std::vector<Field> fields;
  for (const catalog::Column& column : columns) fields.push_back({column.name, hiveql::parse_type(column.type)});
  return fields;
}

std::vector<hiveql::ColumnDefinition> definitions_of(const std::vector<catalog::Column>& columns) {
  std::vector<hiveql::ColumnDefinition> definitions;
  for (const auto& [name, type, comment] : columns) {
    definitions.push_back({name, hiveql::parse_type(type, hiveql::FieldNames::AsWritten), comment});
  }
  return definitions;
}

std::vector<hiveql::ColumnDefinition> definitions_of(const std::vector<Field>& fields, Position position) {
  std::vector<hiveql::ColumnDefinition> definitions;
  for (const Field& field : fields) definitions.push_back({field.name, field.type, {}, position});
  return definitions;
}

std::vector<catalog::Column> stored_columns(const std::vector<hiveql::ColumnDefinition>& columns) {
  std::vector<catalog::Column> stored;
  std::set<std::string_view> names;
  for (const hiveql::ColumnDefinition& column : columns) {
    if (!names.insert(column.name).second) {
      throw Error(ErrorCode::AlreadyExists, fmt::format("two columns are named `{}`", column.name),
                  Hint{"rename one; letter case makes no difference"}, column.position);
    }
    stored.push_back({column.name, hiveql::print(column.type), column.comment});
  }
  return stored;
}

std::vector<Field> distinct_fields(std::vector<Field> columns) {
  std::set<std::string> names;
  for (Field& column : columns) {
    while (!names.insert(column.name).second) column.name += "_1";
    if (column.type.is_void()) column.type = Kind::String;
  }
  return columns;
}

}  // namespace dipper::tables
