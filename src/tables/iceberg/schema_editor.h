#pragma once

#include <string>
#include <vector>

#include "hiveql/statement.h"
#include "iceberg/table_update.h"

namespace dipper::tables {

/// Makes a table's next schema. A field keeps its id through every change, so no data file is rewritten. A column's
/// `parents` go through a list by `element`, and through a map by `value`. Calls throw Error.
class SchemaEditor {
 public:
  /// The update must outlive the editor. `table` is the name for messages.
  SchemaEditor(iceberg::TableUpdate& update, std::string table);

  void add(const hiveql::ColumnDefinition& column);
  /// Renames, widens, comments or moves a field. A struct's new type may add, drop, widen and move its fields.
  void change(const hiveql::AlterTable::ChangeColumn& request);
  void drop(const hiveql::ColumnDefinition& column, bool if_exists);
  /// Makes these the table's columns, as `change` does with a struct's fields.
  void replace(const std::vector<hiveql::ColumnDefinition>& columns);

  /// Checks the schema against the table's specs and sort order, and adds it to the update, with the properties that
  /// name its fields.
  void finish();

 private:
  using Fields = std::vector<iceberg::NestedField>;

  /// The type that holds the column. It is a struct, unless `may_be_part`.
  iceberg::FieldType& parent_of(const hiveql::ColumnDefinition& column, bool may_be_part = false);
  Fields::iterator require_field(Fields& fields, const std::string& name, Position position) const;
  void retype(iceberg::NestedField& field, const Type& type, Position position);
  void retype_fields(Fields& fields, const std::vector<Field>& wanted, Position position);
  void check_uses() const;
  void check_use(std::int32_t field_id, std::string_view use, std::string hint) const;
  void rename_in_properties();

  iceberg::TableUpdate& update_;
  std::string table_;
  iceberg::Schema before_;
  /// A struct of the columns.
  iceberg::FieldType root_;
  std::int32_t last_id_;
};

/// The schema of a new table. Throws AlreadyExists or Unsupported.
iceberg::Schema new_schema(const std::vector<hiveql::ColumnDefinition>& columns);

}  // namespace dipper::tables
