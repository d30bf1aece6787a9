#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/partition_filter.h"
#include "common/types/type.h"
#include "common/types/value.h"

/// Converts between a partition key's values and their text in folder names. The text is the same in every time zone.
namespace dipper::engine {

/// Empty if the text is not a value of the type. The default partition is NULL, but a STRING key reads its name.
std::optional<Value> parse_key(std::string_view text, const Type& type);
/// The value's canonical text. NULL gives the empty string.
std::string key_text(const Value& value, const Type& type);

/// Parses the keys' values from a registered partition's name.
std::vector<Value> key_values(std::string_view name, const std::vector<Field>& keys);
std::string partition_name(const std::vector<Value>& values, const std::vector<Field>& keys);

/// Empty unless a catalog can compare the key with the value. That needs a type whose equal values have equal text.
std::optional<catalog::KeyTest> key_test(std::size_t key, const Type& type, catalog::KeyTest::Operator op,
                                         const Value& value);

}  // namespace dipper::engine
