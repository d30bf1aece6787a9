#pragma once

#include <functional>
#include <string>

namespace dipper::hiveql {

/// A statement's text with other paths in place of those that it reads. Throws as `parse_statement` does.
std::string replace_paths(std::string text, const std::function<std::string(const std::string&)>& replacement);

}  // namespace dipper::hiveql
