#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/partition_filter.h"
#include "common/types/type.h"
#include "common/types/value.h"

/// Between a partition key's values and their text in a folder's name, which is the same in every time zone.
namespace dipper::engine {

/// Empty if the text is no value of the type. The default partition is NULL, except that a STRING reads its name.
std::optional<Value> parse_key(std::string_view text, const Type& type);
/// The one spelling of the value. NULL is empty.
std::string key_text(const Value& value, const Type& type);

/// The keys' values in a registered partition's name.
std::vector<Value> key_values(std::string_view name, const std::vector<Field>& keys);
std::string partition_name(const std::vector<Value>& values, const std::vector<Field>& keys);

/// Empty unless a catalog can compare the key with the value, which takes a type whose equal values are spelled alike.
std::optional<catalog::KeyTest> key_test(std::size_t key, const Type& type, catalog::KeyTest::Operator op,
                                         const Value& value);

}  // namespace dipper::engine
