#include "cli/commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/terminal.h"
#include "cli/terminal_text.h"
#include "common/strings/text.h"

namespace dipper::cli {
namespace {

struct Command {
  std::string_view name;
  std::string_view argument;
  /// Empty for another name of the one before.
  std::string_view help;
  /// The statement that the argument completes, if the command stands for one.
  std::string_view statement;
};

constexpr auto kCommands = std::to_array<Command>({
    {"!tables", "", "List the tables", "SHOW TABLES"},
    {"!topics", "", "List the topics of the cluster that -b names", "SHOW TOPICS"},
    {"!describe", "TABLE", "List the columns of a table or topic", "DESCRIBE"},
    {"!columns", "TABLE", "", "DESCRIBE"},
    {"!run", "FILE", "Run a script", "SOURCE"},
    {"!sql", "STATEMENT", "Run a statement without its ;", " "},
    {"!outputformat", "FORMAT", "table, vertical, csv, tsv, json or jsonl"},
    {"!set", "[NAME VALUE]", "Show or change how results are printed"},
    {"!history", "", "List what you have typed"},
    {"!help", "[FUNCTION]", "Print this, or describe a function"},
    {"!quit", "", "Leave, as Ctrl-D does"},
    {"!exit"},
    {"!q"},
});

constexpr std::string_view kIntroduction = R"(A statement may take several lines, and ends with a semicolon:
  SHOW TOPICS;
  SELECT * FROM orders WHERE msg LIKE '%late%' LIMIT 10;
  SHOW CREATE TABLE orders;

Tab completes a word. Up and Ctrl-R recall statements. Ctrl-C cancels one.

)";

/// The first word in lower case, and the rest without a final `;`.
std::pair<std::string, std::string> first_word(std::string_view line) {
  line = trim(trim_end(trim(line), ";"));
  const std::size_t end = std::min(line.find_first_of(kWhitespace), line.size());
  return {lower(line.substr(0, end)), std::string(trim(line.substr(end)))};
}

void print_help() {
  std::string text(kIntroduction);
  for (const Command& command : kCommands) {
    if (!command.help.empty()) {
      text += fmt::format("  {:22}{}\n", fmt::format("{} {}", command.name, command.argument), command.help);
    }
  }
  write_error(text);
}

void print_history(const LineEditor& editor) {
  std::size_t number = 0;
  for (std::string entry : editor.entries()) {
    std::ranges::replace_if(entry, is_space, ' ');
    write_output(fmt::format("{:4}  {}\n", ++number, harmless(entry)));
  }
}

void set_output(std::string_view argument, OutputOptions& output) {
  if (argument.empty()) {
    return write_error(fmt::format(
        "outputformat     {}\nshowheader       {}\nnullemptystring  {}\nshowelapsedtime  {}\nmaxwidth         {}\n",
        layout_name(output.layout), output.header, output.null_as_empty, output.timing, output.max_width));
  }
  const auto [name, value] = first_word(argument);
  const Properties given{{name, value}};
  if (name == "outputformat") {
    output.layout = layout_named(value);
  } else if (name == "showheader") {
    output.header = boolean_property(given, name, true);
  } else if (name == "nullemptystring") {
    output.null_as_empty = boolean_property(given, name, false);
  } else if (name == "showelapsedtime" || name == "timing") {
    output.timing = boolean_property(given, name, true);
  } else if (name == "maxwidth") {
    output.max_width = integer_property(given, name, 0, 0);
  } else {
    throw Error(ErrorCode::UnknownName, fmt::format("!set has no option {}", excerpt(name.substr(0, name.find('=')))),
                Hint{"!set lists them; for a setting, write SET NAME=VALUE;"});
  }
}

}  // namespace

bool is_command(std::string_view line) {
  const auto [name, argument] = first_word(line);
  return name.starts_with('!') || name == "help" || name == "?" ||
         (argument.empty() && (name == "quit" || name == "exit"));
}

std::vector<std::string> command_names() {
  std::vector<std::string> names;
  for (const Command& command : kCommands) names.emplace_back(command.name);
  return names;
}

std::optional<std::string> run_command(std::string_view line, OutputOptions& output, const LineEditor& editor) {
  auto [name, argument] = first_word(line);
  if (!name.starts_with('!')) name = name == "?" ? "!help" : "!" + name;
  const auto* command = std::ranges::find(kCommands, name, &Command::name);
  if (command == kCommands.end()) {
    throw Error(ErrorCode::UnknownName, fmt::format("there is no command {}", excerpt(name)),
                name == "!connect" ? Hint{"to read a cluster, write SET kafka.bootstrap.servers=HOST:PORT;"}
                                   : suggest(name, command_names(), "help lists them"));
  }
  if (argument.empty() && !command->argument.empty() && !command->argument.starts_with('[')) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("write {} {}", name, command->argument));
  }
  if (!command->statement.empty()) return fmt::format("{} {}", command->statement, argument);
  if (name == "!help" && !argument.empty()) return "DESCRIBE FUNCTION EXTENDED " + argument;
  if (name == "!help") {
    print_help();
  } else if (name == "!history") {
    print_history(editor);
  } else if (name == "!set" || name == "!outputformat") {
    set_output(name == "!set" ? argument : "outputformat " + argument, output);
  } else {
    return std::nullopt;
  }
  return "";
}

}  // namespace dipper::cli
