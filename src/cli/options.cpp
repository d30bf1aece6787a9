#include "cli/options.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "common/text.h"
#include "session/session.h"

namespace dipper::cli {
namespace {

constexpr const char* kExamples = R"help(Examples:
  Make a table of a topic:
    dipper -e "CREATE EXTERNAL TABLE edits (page STRING, added INT)
      STORED BY 'org.apache.hadoop.hive.kafka.KafkaStorageHandler'
      TBLPROPERTIES ('kafka.topic'='edits', 'kafka.bootstrap.servers'='localhost:9092')"
  Sum the last hour:
    dipper -e 'SELECT page, sum(added) FROM edits
      WHERE `__timestamp` > 1000 * (unix_timestamp() - 3600) GROUP BY page'
  Run a script into a file:
    dipper -f report.sql --hivevar day=2024-03-09 --outputformat csv > report.csv

Rows go to standard output, and all else to standard error.
Exit status: 0; 1 for a failed statement; 2 for a wrong call; 130 after Ctrl-C.)help";

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  return value != nullptr ? value : "";
}

std::filesystem::path default_home() {
  if (!variable("DIPPER_HOME").empty()) return variable("DIPPER_HOME");
  const std::filesystem::path data = variable("XDG_DATA_HOME");
  return (data.empty() ? std::filesystem::path(variable("HOME")) / ".local/share" : data) / "dipper";
}

void add_pairs(CLI::App& app, const std::string& flag, const std::string& help, const std::string& prefix,
               Options& options) {
  const auto add = [&options, flag, prefix](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      if (equals == 0 || equals == std::string::npos) throw CLI::ValidationError(flag, "write NAME=VALUE");
      options.settings.emplace_back(prefix + std::string(trim(pair.substr(0, equals))), pair.substr(equals + 1));
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, add, help)->type_name("NAME=VALUE")->allow_extra_args(false);
}

void add_output_options(CLI::App& app, OutputOptions& output) {
  const std::map<std::string, Layout> layouts{
      {"table", Layout::Table}, {"vertical", Layout::Vertical}, {"csv", Layout::Csv},   {"csv2", Layout::Csv},
      {"tsv", Layout::Tsv},     {"tsv2", Layout::Tsv},          {"json", Layout::Json}, {"jsonl", Layout::JsonLines}};
  output.layout = isatty(STDOUT_FILENO) != 0 ? Layout::Table : Layout::Tsv;
  app.add_option_function<std::string>(
         "--outputformat", [&output, layouts](const std::string& name) { output.layout = layouts.at(name); },
         "table (on a terminal), tsv (elsewhere), vertical, csv, json or jsonl")
      ->transform(CLI::IsMember(layouts, CLI::ignore_case).description(""))
      ->type_name("FORMAT");
  app.add_option("--showHeader", output.header, "Print the columns' names (default: true)")
      ->expected(0, 1)
      ->default_str("true");
  app.add_flag("--nullemptystring", output.null_as_empty, "Print NULL as an empty text");
  app.add_flag("--stats", output.stats, "After each statement, print its counters as JSON on standard error");
}

/// Names the nearest flag for one that does not exist.
std::string complaint(const CLI::App* app, const CLI::Error& error) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app->get_options()) flags.push_back(option->get_name());
  const std::vector<std::string> unknown = app->remaining();
  if (unknown.empty()) return fmt::format("error: {}\nhint: --help lists the options\n", error.what());
  const std::string flag = unknown[0].substr(0, unknown[0].find('='));
  return fmt::format("error: unexpected argument {}\nhint: {}\n", excerpt(flag),
                     suggest(flag, flags, "pass statements with -e, in quotes; --help lists the options").text);
}

}  // namespace

std::variant<Options, int> parse_options(int argc, const char* const* argv) {
  Options options{.service = {default_home()}};
  CLI::App app("Dipper runs Hive's SQL on Kafka topics. Without -e or -f it reads statements from standard input.",
               "dipper");
  app.footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);
  app.failure_message(complaint);
  app.set_version_flag("--version", "dipper " DIPPER_VERSION);
  auto* statements =
      app.add_option("-e", options.statements, "Run these statements")->type_name("SQL")->allow_extra_args(false);
  auto* file =
      app.add_option("-f", options.file, "Run the statements in a file")->type_name("FILE")->excludes(statements);
  app.add_option("--database", options.database, "Start in this database")->type_name("NAME");
  add_pairs(app, "--hiveconf", "Change a setting, as SET does", "", options);
  add_pairs(app, "--hivevar", "Set a variable for ${NAME}", "hivevar:", options);
  add_output_options(app, options.output);
  app.add_option("--home", options.service.home,
                 "The catalog's folder (default: $DIPPER_HOME, or dipper in the XDG data folder)")
      ->type_name("DIR");
  app.add_option("--threads", options.service.threads, "Threads for a query (default: one for each core)")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
  app.add_option("--memory-limit", options.service.memory_bytes,
                 "Memory for sorts, joins and groups before they spill, such as 2GB")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(true).description(""));
  app.add_flag_callback(
      "--follow", [&] { options.settings.emplace_back("dipper.follow", "true"); },
      "Keep a filtering query running on new records");
  app.add_subcommand("pipes", "Run the pipes and rebuild the indexes that have a schedule, until SIGTERM or Ctrl-C")
      ->fallthrough()
      ->excludes(statements)
      ->excludes(file)
      ->callback([&] { options.runs_pipes = true; });
  app.add_flag_callback(
      "--functions", [] { throw CLI::CallForVersion(std::string(trim_end(session::function_reference())), 0); },
      "Print the reference of the built-in functions and exit");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  return options;
}

}  // namespace dipper::cli
