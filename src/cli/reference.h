#pragma once

#include <array>
#include <string>
#include <string_view>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace dipper::cli {

inline constexpr std::array kReferences{"functions", "settings", "man", "bash", "zsh", "fish"};

/// One of those: a page of the manual, the man page, or a shell's completions. The last two follow from the options.
std::string reference(std::string_view name, const CLI::App& app);

}  // namespace dipper::cli
