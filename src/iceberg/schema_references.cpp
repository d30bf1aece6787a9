#include "iceberg/schema_references.h"

#include <algorithm>

#include "iceberg/files.h"
#include "iceberg/json.h"

namespace dipper::iceberg {
namespace {

void add_mapped_names(Json& mapping, const std::vector<NestedField>& fields) {
  for (const NestedField& field : fields) {
    const bool is_taken = std::ranges::any_of(mapping, [&](const Json& entry) {
      const Json& names = entry.at("names");
      return std::ranges::count(names, Json(field.name)) > 0;
    });
    auto entry = std::ranges::find_if(mapping, [&](const Json& each) { return each.value("field-id", 0) == field.id; });
    if (entry == mapping.end()) {
      if (is_taken) continue;
      mapping.push_back({{"field-id", field.id}, {"names", Json::array()}});
      entry = mapping.end() - 1;
    }
    if (!is_taken) entry->at("names").push_back(field.name);
    if (field.type.is_nested()) add_mapped_names((*entry)["fields"], field.type.fields);
  }
}

}  // namespace

std::vector<std::int32_t> sorted_by(const TableMetadata& table) try {
  const Json current = Json::parse(find_property(table.other_members, "default-sort-order-id").value_or("0"));
  std::vector<std::int32_t> ids;
  for (const Json& order : Json::parse(find_property(table.other_members, "sort-orders").value_or("[]"))) {
    if (order.at("order-id") != current) continue;
    for (const Json& field : order.at("fields")) ids.push_back(field.value("source-id", 0));
  }
  return ids;
} catch (const Json::exception&) {
  throw damaged("metadata file", table.metadata_location, "its sort orders are not valid");
}

void extend_name_mapping(TableUpdate& update) try {
  constexpr const char* kKey = "schema.name-mapping.default";
  const std::optional<std::string> text = find_property(update.result().properties, kKey);
  if (!text) return;
  Json mapping = Json::parse(*text);
  add_mapped_names(mapping, update.result().schema().fields);
  update.set_properties({{kKey, dump(mapping)}});
} catch (const Json::exception&) {
  throw damaged("metadata file", update.result().metadata_location, "its name mapping is not valid");
}

}  // namespace dipper::iceberg
