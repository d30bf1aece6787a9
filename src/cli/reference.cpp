#include "cli/reference.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/strings/text.h"
#include "session/reference.h"

namespace dipper::cli {
namespace {

struct Flag {
  /// With their dashes.
  std::vector<std::string> names;
  /// Such as `FILE`, or empty if it takes no value.
  std::string value;
  std::string help;
  /// The values that it takes, with spaces between.
  std::string choices;

  [[nodiscard]] bool takes_path() const { return value == "FILE" || value == "DIR" || value == "PATH"; }
};

std::vector<Flag> flags_of(const CLI::App& app) {
  std::vector<Flag> flags;
  for (const CLI::Option* option : app.get_options()) {
    if (!option->nonpositional() || option->get_group().empty() ||
        (app.get_parent() != nullptr && option == app.get_help_ptr())) {
      continue;
    }
    Flag& flag = flags.emplace_back(Flag{.help = option->get_description()});
    for (const std::string& name : option->get_snames()) flag.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
    if (option->get_expected_min() == 0) continue;
    // CLI11 adds the choices to the name, as in `FORMAT:{csv,tsv}`.
    const std::string type = option->get_type_name();
    flag.value = type.substr(0, type.find(":{"));
    flag.choices = trim(std::string_view(type).substr(flag.value.size()), ":{}");
    std::ranges::replace(flag.choices, ',', ' ');
  }
  return flags;
}

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* /*command*/) { return true; });
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) (special.find(c) != std::string_view::npos ? result += '\\' : result) += c;
  return result;
}

std::string as_roff(std::string_view text) { return "\\&" + escaped(text, "\\-"); }

std::string man_page(const CLI::App& app) {
  const auto options = [](const CLI::App& of) {
    std::string text;
    for (const Flag& flag : flags_of(of)) {
      text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", as_roff(join(flag.names, ", ")), flag.value,
                          as_roff(flag.help));
    }
    return text;
  };
  std::string page = fmt::format(
      ".TH DIPPER 1 \"\" \"Dipper {}\"\n.SH NAME\ndipper \\- SQL on Kafka topics and Parquet tables\n"
      ".SH SYNOPSIS\n.B dipper\n.RI [ command \"] [\" options ]\n.SH DESCRIPTION\n{}\n.SH OPTIONS\n{}.SH COMMANDS\n",
      DIPPER_VERSION, as_roff(app.get_description()), options(app));
  for (const CLI::App* command : commands_of(app)) {
    page += fmt::format(".SS dipper {}\n{}\n{}", command->get_name(), as_roff(command->get_description()),
                        options(*command));
  }
  page += ".SH NOTES\n.nf\n";
  const std::string footer = app.get_footer();
  for (const std::string_view line : split(footer, '\n')) page += as_roff(line) + "\n";
  return page + ".fi\n.SH SEE ALSO\nThe manual, in share/doc/dipper beside the program's bin.\n";
}

std::string for_bash(const CLI::App& app) {
  std::string values;
  const auto words = [&](const CLI::App& of) {
    std::vector<std::string> names;
    for (const Flag& flag : flags_of(of)) {
      names.insert(names.end(), flag.names.begin(), flag.names.end());
      if (flag.value.empty()) continue;
      const std::string offer = flag.takes_path() ? "compopt -o default; return" : "words='" + flag.choices + "'";
      values += fmt::format("    {}) {} ;;\n", join(flag.names, "|"), offer);
    }
    return join(names, " ");
  };
  std::string all = words(app);
  std::string further;
  for (const CLI::App* command : commands_of(app)) {
    all += " " + command->get_name();
    further += fmt::format("  [[ \" ${{COMP_WORDS[*]}} \" == *' {} '* ]] && words+=' {}'\n", command->get_name(),
                           words(*command));
  }
  return fmt::format(
      "_dipper() {{\n  local words='{}'\n{}  case $3 in\n{}  esac\n"
      "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}}\ncomplete -F _dipper dipper\n",
      all, further, values);
}

std::string for_zsh(const CLI::App& app) {
  const auto specs = [](const CLI::App& of) {
    std::string text;
    for (const Flag& flag : flags_of(of)) {
      const std::string offer = flag.takes_path() ? "_files" : "(" + flag.choices + ")";
      const std::string value = flag.value.empty() ? "" : fmt::format(":{}:{}", escaped(flag.value, ":"), offer);
      for (const std::string& name : flag.names) {
        text += fmt::format("  \"*{}[{}]{}\"\n", name, escaped(flag.help, "\"$`[]\\"), value);
      }
    }
    return text;
  };
  std::string script = fmt::format("#compdef dipper\nlocal -a specs=(\n{})\n", specs(app));
  std::vector<std::string> names;
  for (const CLI::App* command : commands_of(app)) {
    names.push_back(command->get_name());
    script += fmt::format("(( ${{words[(I){}]}} )) && specs+=(\n{})\n", names.back(), specs(*command));
  }
  return script + fmt::format("_arguments $specs '::command:({})'\n", join(names, " "));
}

std::string for_fish(const CLI::App& app) {
  std::string script = "complete -c dipper -f\n";
  const auto add = [&](const std::string& what, const std::string& help) {
    script += fmt::format("complete -c dipper {} -d '{}'\n", what, escaped(help, "'\\"));
  };
  const auto add_flags = [&](const CLI::App& of, const std::string& condition) {
    for (const Flag& flag : flags_of(of)) {
      std::string what = condition;
      for (const std::string& name : flag.names) {
        what += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (!flag.value.empty()) what += flag.takes_path() ? " -rF" : " -xa '" + flag.choices + "'";
      add(what, flag.help);
    }
  };
  add_flags(app, "");
  for (const CLI::App* command : commands_of(app)) {
    add("-n __fish_use_subcommand -a " + command->get_name(), command->get_description());
    add_flags(*command, fmt::format("-n '__fish_seen_subcommand_from {}'", command->get_name()));
  }
  return script;
}

}  // namespace

std::string reference(std::string_view name, const CLI::App& app) {
  if (name == "functions") return session::function_reference();
  if (name == "settings") return session::setting_reference();
  if (name == "man") return man_page(app);
  if (name == "bash") return for_bash(app);
  return name == "zsh" ? for_zsh(app) : for_fish(app);
}

}  // namespace dipper::cli
