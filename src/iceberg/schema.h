#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/types/type.h"

/// Apache Iceberg's table format, versions 1 to 3. This folder knows no SQL, and opens no data file.
namespace dipper::iceberg {

enum class TypeId : std::uint8_t {
  /// Version 3's type whose every value is null.
  Unknown,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Decimal,
  Date,
  Time,
  Timestamp,
  Timestamptz,
  TimestampNs,
  TimestamptzNs,
  String,
  Uuid,
  Fixed,
  Binary,
  Struct,
  List,
  Map,
  /// A type that Dipper lacks, such as `variant`.
  Unsupported,
};

struct NestedField;

struct FieldType {
  TypeId id = TypeId::Unknown;
  /// A decimal's digits, or the length of a fixed.
  int precision = 0;
  int scale = 0;
  /// A struct's fields; a list's `element`; a map's `key` and `value`.
  std::vector<NestedField> fields;
  /// Set only for an unsupported type.
  std::string spelling;

  [[nodiscard]] bool is_nested() const { return id >= TypeId::Struct && id <= TypeId::Map; }
  /// The specification's spelling, such as `decimal(9,2)`. A nested type is only `struct`, `list` or `map`.
  [[nodiscard]] std::string name() const;
  /// The primitive type with this spelling.
  static FieldType named(const std::string& spelling);

  bool operator==(const FieldType& other) const;
};

struct NestedField {
  std::int32_t id = 0;
  /// In its own letter case.
  std::string name;
  FieldType type;
  bool required = false;
  std::string doc;
  /// The value in rows from before the field was added, and in new rows that give none. Both are JSON, or empty.
  std::string initial_default;
  std::string write_default;

  bool operator==(const NestedField&) const = default;
};

struct Schema {
  std::int32_t id = 0;
  std::vector<NestedField> fields;
  std::vector<std::int32_t> identifier_field_ids;

  /// The field with this id at any depth, or null.
  [[nodiscard]] const NestedField* find(std::int32_t field_id) const;
  [[nodiscard]] std::int32_t highest_id() const;
};

/// The type as SQL sees it. As in Hive, `time` and `uuid` are STRING. Struct fields' names are in lower case. Throws
/// Unsupported, with the field's name.
Type hive_type(const NestedField& field);
/// Optional fields for new columns, whose ids follow `last_id`, which is advanced. As in Hive, TINYINT and SMALLINT
/// become `int`, and CHAR and VARCHAR become `string`. Throws Unsupported for a union, an interval or VOID.
std::vector<NestedField> new_fields(const std::vector<Field>& columns, std::int32_t& last_id);

}  // namespace dipper::iceberg
