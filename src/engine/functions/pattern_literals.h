#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dipper::engine {

/// The literal parts of a LIKE pattern, in order, including empty parts. A matching text contains every part, and
/// begins with the first part.
std::vector<std::string> like_literals(std::string_view pattern);

/// For each alternative of a regular expression, some texts that every match of the alternative contains. A pattern
/// that is not understood gives one alternative with no texts.
std::vector<std::vector<std::string>> regex_literals(std::string_view pattern);

}  // namespace dipper::engine
