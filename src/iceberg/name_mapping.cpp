#include "iceberg/name_mapping.h"

#include <fmt/format.h>

#include <algorithm>

#include "iceberg/files.h"
#include "iceberg/json.h"

namespace dipper::iceberg {
namespace {

/// Throws std::exception for JSON of another shape.
std::vector<NameMapping> mapped_fields(const Json& list, int depth) {
  constexpr int kMostDepth = 256;
  if (depth > kMostDepth || !(list.is_array() || list.is_null())) throw std::invalid_argument("no list");
  std::vector<NameMapping> fields;
  for (const Json& item : list) {
    NameMapping& field = fields.emplace_back();
    field.names = item.value("names", std::vector<std::string>());
    if (item.contains("field-id") && !item["field-id"].is_null()) field.field_id = item["field-id"].get<std::int32_t>();
    if (item.contains("fields")) field.fields = mapped_fields(item["fields"], depth + 1);
  }
  return fields;
}

}  // namespace

std::optional<NameMapping> NameMapping::of(const TableMetadata& table) {
  const std::optional<std::string> text = find_property(table.properties, kNameMappingProperty);
  if (!text) return std::nullopt;
  try {
    return NameMapping{.fields = mapped_fields(Json::parse(*text), 0)};
  } catch (const std::exception&) {
    throw damaged("metadata file", table.metadata_location,
                  fmt::format("its property {} is no name mapping", kNameMappingProperty));
  }
}

const NameMapping* NameMapping::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(fields, [&](const NameMapping& field) { return std::ranges::count(field.names, name) > 0; });
  return found != fields.end() ? &*found : nullptr;
}

}  // namespace dipper::iceberg
