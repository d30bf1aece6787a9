#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace dipper::iceberg {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become the replacement character.
inline std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace dipper::iceberg
