#include "formats/schema/schema.h"

#include "settings/queries.h"

namespace dipper::formats {

SchemaOptions::SchemaOptions(Properties of_table, bool in_registry)
    : properties(std::move(of_table)), framed(in_registry) {
  if (!boolean_property(properties, "hive.avro.timestamp.skip.conversion", false)) {
    zone = TimeZone::named(settings::kTimeZone.find(properties).value_or("UTC"));
  }
}

}  // namespace dipper::formats
