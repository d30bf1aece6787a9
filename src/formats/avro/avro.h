#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/cancellation.h"
#include "formats/schema/schema.h"

/// Avro's binary encoding. All throw Error.
namespace dipper::formats::avro {

inline constexpr const char* kSchemaLiteralKey = "avro.schema.literal";
inline constexpr const char* kSchemaUrlKey = "avro.schema.url";

std::unique_ptr<Schema> parse(const SchemaSource& source, const SchemaOptions& options);
/// The text of `avro.schema.literal`, and the value of `avro.schema.url` unless there is such a text. Hive's `none`
/// counts as no value.
std::optional<std::string> schema_literal(const Properties& properties);
std::optional<std::string> schema_url(const Properties& properties);
/// The schema of `avro.schema.literal` or `avro.schema.url`, or null.
std::unique_ptr<Schema> load(const SchemaOptions& options, const Cancellation& cancellation);
/// A record in which everything may be null, as Hive makes it.
SchemaSource derive(const std::vector<Field>& columns, const SchemaOptions& options);

}  // namespace dipper::formats::avro
