#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dipper::engine {

/// The plain parts of a pattern of LIKE, in order and with the empty ones. A text that matches holds them all, and
/// begins with the first.
std::vector<std::string> like_literals(std::string_view pattern);

/// For each of a regular expression's alternatives, some texts that every match of it holds. What is not understood
/// gives one alternative with none.
std::vector<std::vector<std::string>> regex_literals(std::string_view pattern);

}  // namespace dipper::engine
