#pragma once

#include <string>
#include <string_view>

#include "common/types/value.h"
#include "iceberg/schema.h"

/// Single values. A Value holds them as Iceberg does: a time as microseconds, a `_ns` timestamp as nanoseconds, and a
/// uuid as 16 bytes of text.
namespace dipper::iceberg {

/// The binary form that bounds have. The value must not be NULL.
std::string to_bound(const FieldType& type, const Value& value);
/// Also reads a bound from before the type was widened. NULL if the bytes are no value of the type.
Value from_bound(const FieldType& type, std::string_view bytes);

/// Reads the JSON form that defaults have. Empty text is NULL. A struct's missing fields take their initial defaults.
/// Throws BadRecord.
Value from_json(const FieldType& type, const std::string& json);

/// The value as its `hive_type` holds it. Nanoseconds are rounded down.
Value hive_value(const FieldType& type, const Value& value);
/// The reverse of `hive_value`, for a field without nanoseconds. Throws InvalidArgument, with the field's name, for a
/// text that is no uuid or time.
Value from_hive(const NestedField& field, const Value& value);
/// The value of a column in a new row that gives none, as its `hive_type` holds it.
Value write_default(const NestedField& field);
/// A primitive value as Iceberg prints it in a folder's name, before escaping. NULL is `null`.
std::string human_text(const FieldType& type, const Value& value);

/// A random uuid, as text.
std::string random_uuid();

}  // namespace dipper::iceberg
