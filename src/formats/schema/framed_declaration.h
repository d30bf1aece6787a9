#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/format.h"
#include "formats/schema/frame.h"

namespace dipper::formats {

/// The format and columns of sampled values, if most have frames that lead to their schemas, or if there are no values
/// and the registry has the subject. Gives a notice if the frames lead nowhere. `known` gives the subject and any
/// registry settings. The result has only the properties that are to be added. Throws Error.
std::optional<Declaration> declare_framed(const std::vector<std::string>& values, const Declaration& known,
                                          const NoticeSink& notice, const Cancellation& cancellation);

/// The schema that a registry's frame or an Avro container names. Empty for any other value.
std::optional<SchemaName> schema_named_by(std::string_view value);
/// The columns of such a schema, or none if it is unknown. Throws Error.
std::vector<Field> columns_of_schema(const SchemaName& name, const Declaration& known,
                                     const Cancellation& cancellation);

/// What the values hold inside AWS Glue's frame, if most have that frame.
std::optional<std::vector<std::string>> glue_bodies(const std::vector<std::string>& values);

}  // namespace dipper::formats
