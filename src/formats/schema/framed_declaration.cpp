#include "formats/schema/framed_declaration.h"

#include <algorithm>
#include <array>
#include <map>

#include "formats/avro/container.h"
#include "formats/schema/decompress.h"
#include "formats/schema/fields.h"
#include "formats/schema/registry.h"
#include "settings/topics.h"

namespace dipper::formats {
namespace {

/// The frame that most of the values have.
Frame usual_frame(const std::vector<std::string>& values) {
  std::map<Frame, std::size_t> counts;
  for (const std::string& value : values) {
    if (const Frame frame = frame_of(value); 2 * ++counts[frame] > values.size()) return frame;
  }
  return Frame::None;
}

/// The first few schemas that the values with this frame name.
std::vector<SchemaName> named_schemas(const std::vector<std::string>& values, Frame frame) {
  constexpr std::size_t kMaxSchemas = 20;
  std::vector<SchemaName> names;
  for (const std::string& value : values) {
    if (frame_of(value) != frame || names.size() == kMaxSchemas) continue;
    std::optional<SchemaName> name = schema_named_by(value);
    if (name && std::ranges::count(names, *name) == 0) names.push_back(std::move(*name));
  }
  return names;
}

std::vector<Field> columns_of_container(const SchemaName& name, const Declaration& known) try {
  const SchemaOptions options = SchemaOptions::in_other_frame(known.properties);
  return schema_of_source({SchemaKind::Avro, {{.text = name.bytes}}}, options)->columns();
} catch (const Error&) {
  return {};  // The scan reports the record.
}

std::optional<Declaration> of_containers(const std::vector<std::string>& values, const Declaration& known) {
  Declaration found{.properties = {{settings::kRecordFormat.key, "avro"}, {settings::kFrame.key, "container"}}};
  for (const SchemaName& name : named_schemas(values, Frame::Container)) {
    merge_fields(found.columns, columns_of_container(name, known));
  }
  return found.columns.empty() ? std::nullopt : std::optional(std::move(found));
}

/// By the subject, or else by the schemas that the values name, as other naming strategies need.
std::optional<Declaration> of_registry(const std::vector<std::string>& values, const Declaration& known,
                                       const Cancellation& cancellation) {
  const auto declare = [&](SchemaKind kind) {
    constexpr std::array kNames{"avro", "protobuf", "json"};
    return Declaration{.properties = {{settings::kRecordFormat.key, kNames.at(static_cast<std::size_t>(kind))},
                                      *known.properties.find(settings::kRegistryUrl.key)}};
  };
  const Registry registry(known.properties);
  if (const auto latest = registry.latest(known.subject, cancellation)) return declare(latest->source.kind);

  const SchemaOptions options(known.properties, /*in_registry=*/true);
  std::optional<Declaration> found;
  for (const SchemaName& name : named_schemas(values, Frame::Registry)) {
    const std::optional<RegisteredSchema> schema = registry.find(name, known.subject, cancellation);
    if (!schema) continue;
    if (!found) found = declare(schema->source.kind);
    merge_fields(found->columns, schema_of_source(schema->source, options)->columns());
  }
  return found;
}

}  // namespace

std::optional<SchemaName> schema_named_by(std::string_view value) try {
  const Frame frame = frame_of(value);
  if (frame == Frame::Container) return SchemaName{SchemaName::Kind::Text, std::string(avro::container_schema(value))};
  Buffer scratch;
  return frame == Frame::Registry ? std::optional(split_frame(value, scratch).schema) : std::nullopt;
} catch (const BadValue&) {
  return std::nullopt;  // The scan reports the record.
}

std::vector<Field> columns_of_schema(const SchemaName& name, const Declaration& known,
                                     const Cancellation& cancellation) {
  if (name.kind == SchemaName::Kind::Text) return columns_of_container(name, known);
  if (!settings::kRegistryUrl.is_given(known.properties)) return {};
  const std::optional<RegisteredSchema> schema = Registry(known.properties).find(name, known.subject, cancellation);
  if (!schema) return {};
  return schema_of_source(schema->source, SchemaOptions(known.properties, /*in_registry=*/true))->columns();
}

std::optional<Declaration> declare_framed(const std::vector<std::string>& values, const Declaration& known,
                                          const NoticeSink& notice, const Cancellation& cancellation) {
  const Frame frame = usual_frame(values);
  if (frame == Frame::Container) return of_containers(values, known);
  const bool has_registry = settings::kRegistryUrl.is_given(known.properties);
  if (has_registry && (frame == Frame::Registry || frame == Frame::SingleObject || values.empty())) {
    if (std::optional<Declaration> registered = of_registry(values, known, cancellation)) return registered;
  }
  if (frame == Frame::Registry) {
    notice(has_registry ? "the values look framed by a schema registry, but the one that -r names lacks their schemas"
                        : "the values look framed by a schema registry; name it with -r to get their columns");
  } else if (frame == Frame::SingleObject) {
    notice(
        "the values look like Avro's single-object encoding; to get their columns, define a table with "
        "dipper.format=avro, dipper.frame=single-object and avro.schema.literal");
  } else if (frame == Frame::Glue) {
    notice(
        "the values look framed by AWS Glue's registry; to get their columns, define a table with "
        "dipper.format=avro, dipper.frame=glue and avro.schema.literal");
  }
  return std::nullopt;
}

std::optional<std::vector<std::string>> glue_bodies(const std::vector<std::string>& values) {
  if (usual_frame(values) != Frame::Glue) return std::nullopt;
  std::vector<std::string> bodies;
  Buffer scratch;
  std::size_t bytes = 0;
  for (auto value = values.begin(); value != values.end() && bytes < kMaxDecompressedBytes; ++value) {
    try {
      bytes += bodies.emplace_back(glue_body(*value, scratch)).size();
    } catch (const BadValue&) {  // NOLINT(bugprone-empty-catch): the scan reports the record.
    }
  }
  return bodies;
}

}  // namespace dipper::formats
