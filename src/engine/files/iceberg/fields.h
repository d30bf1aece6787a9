#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/files/parquet/footer.h"
#include "iceberg/table_scan.h"

namespace dipper::engine::duck {

/// Finds Iceberg's fields in one Parquet file: by their ids or, where the file has none, by the table's name mapping.
/// Calls throw Error.
class FieldMatching {
 public:
  /// The arguments must outlive the matching.
  FieldMatching(const iceberg::TableScan& scan, const iceberg::ContentFile& file, duckdb::BaseFileReader& reader);

  /// The index of the file's column. Empty if the field has the value `constant` in every row.
  [[nodiscard]] std::optional<std::size_t> find(const iceberg::NestedField& field) const;
  /// The file's partition value, or else the field's initial default, which may be NULL.
  [[nodiscard]] duckdb::Value constant(const iceberg::NestedField& field) const;
  /// Describes the stored column that `find` gave as if it had been written with the field's names and parts.
  void restate(StoredType& stored, const iceberg::NestedField& field) const;

 private:
  void restate(StoredType& stored, const iceberg::FieldType& type, const iceberg::NameMapping* names) const;
  void restate_fields(std::vector<StoredType>& parts, const iceberg::FieldType& type,
                      const iceberg::NameMapping* names) const;
  void restate_item(StoredType& item, const iceberg::FieldType& type, const iceberg::NameMapping* names) const;

  const iceberg::ContentFile& file_;
  const iceberg::NameMapping* mapping_;
  /// The file's columns, and the values of its identity partitions, by field ids.
  std::map<std::int32_t, std::size_t> columns_;
  std::map<std::int32_t, Value> partition_;
};

}  // namespace dipper::engine::duck
