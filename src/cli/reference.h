#pragma once

#include <array>
#include <string>
#include <string_view>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace dipper::cli {

inline constexpr std::array kReferences{"functions", "settings", "man", "bash", "zsh", "fish"};

/// Generates the reference `name` from kReferences. The man page and shell completions come from `app`'s options.
std::string reference(std::string_view name, const CLI::App& app);

}  // namespace dipper::cli
