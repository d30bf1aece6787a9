#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/config/properties.h"
#include "iceberg/json.h"

/// Reads a catalog's replies. A member that is missing, or of another type, reads as empty.
namespace dipper::iceberg::rest {

/// Empty unless the text is a JSON object. The member `metadata`, which can be large, becomes a string of its JSON.
std::optional<Json> parse_reply(const std::string& body);

/// Null if there is no such member.
const Json& member_of(const Json& object, const char* key);
std::string text_in(const Json& object, const char* key);
/// A value that is not a string is given as its JSON, and a null is left out.
Properties properties_in(const Json& object, const char* key);

}  // namespace dipper::iceberg::rest
