#pragma once

#include <string>
#include <string_view>

namespace dipper::statements {

/// Accepts Hive 4's wildcards `%` and `_`, and the older `*`, `.*` and `|`. Ignores letter case.
bool matches(const std::string& name, std::string_view pattern);

}  // namespace dipper::statements
