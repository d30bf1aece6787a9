#pragma once

#include <string>
#include <string_view>

namespace dipper::statements {

/// Takes both Hive 4's `%` and `_`, and the earlier `*`, `.*` and `|`. Letter case makes no difference.
bool matches(const std::string& name, std::string_view pattern);

}  // namespace dipper::statements
