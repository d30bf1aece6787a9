#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/avro/node.h"
#include "lake/containers/avro_file.h"
#include "lake/layout.h"

/// The schemas of Avro tables and files. All of Avro's and Kafka Connect's logical types apply. Calls throw Error.
namespace dipper::engine::duck {

formats::avro::Tree parse_avro_schema(std::string_view text);
/// The schema in a file's header. The error for a bad one names the file.
formats::avro::Tree schema_of(const lake::AvroFile& file);

/// The schema that the table's properties give, if they give one.
std::optional<formats::avro::Tree> declared_avro_schema(const lake::Definition& table);
/// The columns of that schema, or else the declared columns.
std::vector<Field> avro_columns(const lake::Definition& table);
/// The text of the schema that new files have: the table's own, or one that is made from its columns as Hive makes it.
std::string written_avro_schema(const lake::Definition& table);

}  // namespace dipper::engine::duck
