#include "engine/files/avro/schemas.h"

#include "formats/avro/avro.h"
#include "formats/avro/types.h"

namespace dipper::engine::duck {
namespace {

formats::SchemaSource avro_source(std::string_view text) {
  return {formats::SchemaKind::Avro, {{.text = std::string(text)}}};
}

}  // namespace

formats::avro::Tree parse_avro_schema(std::string_view text) {
  return formats::avro::parse_tree(avro_source(text), {.is_foreign = true});
}

formats::avro::Tree schema_of(const lake::AvroFile& file) {
  try {
    return parse_avro_schema(file.header().schema);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::InvalidArgument) throw;
    throw file.unreadable(error.what());
  }
}

std::optional<formats::avro::Tree> declared_avro_schema(const lake::Definition& table) {
  const std::optional<std::string> text = formats::avro::schema_literal(table.properties);
  return text ? std::optional(parse_avro_schema(*text)) : std::nullopt;
}

std::vector<Field> avro_columns(const lake::Definition& table) {
  const std::optional<std::string> text = formats::avro::schema_literal(table.properties);
  if (!text) return table.columns;
  // Hive knows few logical types, and a column that is declared as Hive types it stays that way.
  return formats::avro::columns_as_declared(*parse_avro_schema(*text).root, table.columns, avro_source(*text),
                                            {.is_foreign = true, .knows_connect = false, .is_as_in_hive = true});
}

std::string written_avro_schema(const lake::Definition& table) {
  if (std::optional<std::string> text = formats::avro::schema_literal(table.properties)) return std::move(*text);
  const formats::SchemaOptions options(table.properties, /*in_registry=*/false);
  return formats::schema_of_columns(formats::SchemaKind::Avro, table.columns, options)->source().files.back().text;
}

}  // namespace dipper::engine::duck
