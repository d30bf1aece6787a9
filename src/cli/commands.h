#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/line_editor.h"
#include "cli/options.h"

/// Whether the line is a shell command: one of beeline's `!` commands, or `help`, `quit` or `exit`.
namespace dipper::cli {

bool is_command(std::string_view line);
/// The commands' names, each with its `!`.
std::vector<std::string> command_names();

/// Returns the statements that the command stands for, which may be none, or nullopt if the command ends the shell.
/// Throws UnknownName or InvalidArgument.
std::optional<std::string> run_command(std::string_view line, OutputOptions& output, const LineEditor& editor);

}  // namespace dipper::cli
