#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/line_editor.h"
#include "cli/options.h"

/// What a person can type besides statements: beeline's `!` commands, and `help`, `quit` and `exit`.
namespace dipper::cli {

bool is_command(std::string_view line);
/// Each with its `!`.
std::vector<std::string> command_names();

/// Returns the statements that the command stands for, which may be none, or nothing if it ends the shell.
/// Throws UnknownName or InvalidArgument.
std::optional<std::string> run_command(std::string_view line, OutputOptions& output, const LineEditor& editor);

}  // namespace dipper::cli
