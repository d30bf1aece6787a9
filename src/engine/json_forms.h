#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "common/strings/json.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "kafka/record.h"

/// JSON forms of the types that all parts of a plan share, for sending a plan to another process.
namespace dipper {

inline void to_json(nlohmann::json& json, const Field& field) { json = {field.name, hiveql::print(field.type)}; }
inline void from_json(const nlohmann::json& json, Field& field) {
  field = {json.at(0), hiveql::parse_type(json.at(1).get<std::string>(), hiveql::FieldNames::AsWritten)};
}

namespace kafka {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OffsetRange, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Split, partition, offsets)
}  // namespace kafka

}  // namespace dipper
