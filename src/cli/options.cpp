#include "cli/options.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>

#include "cli/reference.h"
#include "cli/terminal.h"
#include "common/config/property_file.h"
#include "common/strings/text.h"
#include "execution/settings.h"
#include "execution/starting_settings.h"
#include "kafka/login_settings.h"
#include "settings/queries.h"
#include "settings/server.h"

namespace dipper::cli {
namespace {

constexpr const char* kExamples = R"help(Examples:
  Read a topic, with the settings of your other Kafka clients:
    dipper -b broker:9093 -F client.properties -e 'SELECT * FROM edits LIMIT 10'
  Make a table of a topic:
    dipper -e "CREATE EXTERNAL TABLE edits (page STRING, added INT)
      STORED BY 'org.apache.hadoop.hive.kafka.KafkaStorageHandler'
      TBLPROPERTIES ('kafka.topic'='edits', 'kafka.bootstrap.servers'='localhost:9092')"
  Sum the last hour:
    dipper -e 'SELECT page, sum(added) FROM edits
      WHERE `__timestamp` > 1000 * (unix_timestamp() - 3600) GROUP BY page'
  Run a script into a file:
    dipper -f report.sql --hivevar day=2024-03-09 --outputformat csv > report.csv
  Serve beeline, JDBC, psql, and the console at http://localhost:10002:
    dipper serve -b broker:9092 --pg-port 5433

Rows go to standard output, and all else to standard error.
Exit status: 0; 1 for a failed statement; 2 for a wrong call; 130 after Ctrl-C.)help";

constexpr auto kLayouts = std::to_array<std::pair<std::string_view, Layout>>({{"table", Layout::Table},
                                                                              {"vertical", Layout::Vertical},
                                                                              {"csv", Layout::Csv},
                                                                              {"csv2", Layout::Csv},
                                                                              {"tsv", Layout::Tsv},
                                                                              {"tsv2", Layout::Tsv},
                                                                              {"json", Layout::Json},
                                                                              {"jsonl", Layout::JsonLines},
                                                                              {"parquet", Layout::Parquet},
                                                                              {"arrow", Layout::Arrow},
                                                                              {"feather", Layout::Feather}});

void add_pairs(CLI::App& app, const std::string& flag, const std::string& help,
               const std::function<void(const std::string&, const std::string&)>& take) {
  const auto add = [flag, take](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      if (equals == 0 || equals == std::string::npos) throw CLI::ValidationError(flag, "write NAME=VALUE");
      take(std::string(trim(pair.substr(0, equals))), pair.substr(equals + 1));
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, add, help)->type_name("NAME=VALUE")->allow_extra_args(false);
}

void add_cluster_options(CLI::App& app, Options& options) {
  const auto set = [&options](const std::string& name, const std::string& value) { options.client[name] = value; };
  app.add_option_function<std::string>("-b", std::bind_front(set, "bootstrap.servers"),
                                       "Brokers, whose topics are then tables")
      ->type_name("HOST:PORT");
  app.add_option_function<std::string>("-r", std::bind_front(set, "schema.registry.url"),
                                       "The schema registry that gives those tables' columns")
      ->type_name("URL");
  add_pairs(app, "-X", "A Kafka client's setting, such as security.protocol=SASL_SSL", set);
  app.add_option("-F", options.client_file, "Such settings, from a client.properties or kcat file")->type_name("FILE");
}

void add_output_options(CLI::App& app, OutputOptions& output) {
  std::vector<std::string> names;
  for (const auto& [name, layout] : kLayouts) names.emplace_back(name);
  output.layout = isatty(STDOUT_FILENO) != 0 ? Layout::Table : Layout::Tsv;
  app.add_option_function<std::string>(
         "--outputformat", [&output](const std::string& name) { output.layout = layout_named(name); },
         "How rows are printed (default: table on a terminal, else tsv)")
      ->transform(CLI::IsMember(names, CLI::ignore_case))
      ->type_name("FORMAT");
  app.add_option("--showHeader", output.header, "Print the columns' names (default: true)")
      ->expected(0, 1)
      ->default_str("true");
  app.add_flag("--nullemptystring", output.null_as_empty, "Print NULL as an empty text");
  app.add_flag("--stats", output.stats, "After each statement, print its counters as JSON on standard error");
}

CLI::App* add_serve_command(CLI::App& app, Options& options) {
  CLI::App* serve =
      app.add_subcommand("serve", "Serve the console, and Hive's and PostgreSQL's clients, until SIGTERM or Ctrl-C");
  const auto add = [&](const char* flag, const char* setting, const char* type, const char* help) {
    const auto set = [&options, setting](const std::string& value) { options.settings.emplace_back(setting, value); };
    serve->add_option_function<std::string>(flag, set, help)->type_name(type);
  };
  add("--bind", settings::kBindHost.key, "ADDRESS", "Listen on this address (default: 127.0.0.1)");
  add("--port", settings::kServerPort.key, "PORT", "For HiveServer2's protocol (default: 10000)");
  add("--web-port", settings::kWebuiPort.key, "PORT",
      "For the console, its API, /healthz and /metrics (default: 10002)");
  add("--pg-port", settings::kPgPort.key, "PORT", "For PostgreSQL's protocol (default: closed)");
  add("--metastore-port", settings::kMetastorePort.key, "PORT",
      "For Spark, as a Hive metastore; 9083 is usual (default: closed)");
  serve->footer("0 closes any port. The options of dipper --help apply too.");
  return serve->fallthrough()->callback([&] { options.task = Options::Task::Serve; });
}

/// `hive` takes `-hiveconf`, which would be read as `-h`. CLI11 takes the arguments in reverse.
std::vector<std::string> with_two_dashes(const CLI::App& app, std::vector<std::string> arguments) {
  for (std::string& argument : arguments) {
    if (!argument.starts_with('-') || argument.starts_with("--") || argument.size() <= 2) continue;
    if (app.get_option_no_throw("-" + argument.substr(0, argument.find('='))) != nullptr) {
      argument.insert(0, "-");
    } else if (argument.starts_with("-h")) {
      throw CLI::ValidationError(
          fmt::format("unexpected argument {}", excerpt(argument.substr(0, argument.find('=')))));
    }
  }
  std::ranges::reverse(arguments);
  return arguments;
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

Layout layout_named(std::string_view name) {
  for (const auto& [known, layout] : kLayouts) {
    if (equals_ignoring_case(known, name)) return layout;
  }
  throw Error(ErrorCode::InvalidArgument, fmt::format("there is no output format {}", excerpt(name)),
              Hint{"choose table, vertical, csv, tsv, json, jsonl, parquet, arrow or feather"});
}

std::string_view layout_name(Layout layout) {
  return std::ranges::find(kLayouts, layout, &std::pair<std::string_view, Layout>::second)->first;
}

Properties all_settings(const Options& options, const NoticeSink& notice) {
  Properties client = options.client;
  if (options.client_file) {
    Properties from_file = read_property_file("-F", *options.client_file);
    if (client.contains("bootstrap.servers")) from_file.erase("metadata.broker.list");
    if (client.contains("sasl.mechanisms")) from_file.erase("sasl.mechanism");
    kafka::fill_settings(client, std::move(from_file));
  }
  Properties settings = execution::starting_settings(options.config, std::move(client), notice);
  for (const auto& [key, value] : options.settings) settings[execution::normal_key(key)] = value;
  return settings;
}

std::variant<Options, int> parse_options(int argc, const char* const* argv) {
  Options options{.service = {session::Service::default_home()}};
  CLI::App app("Dipper runs Hive's SQL on Kafka topics. Without -e or -f it opens a shell, or reads standard input.",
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
  add_cluster_options(app, options);
  add_pairs(app, "--hiveconf", "Change a setting, as SET does",
            [&](const std::string& name, const std::string& value) { options.settings.emplace_back(name, value); });
  add_pairs(app, "--hivevar", "Set a variable for ${NAME}", [&](const std::string& name, const std::string& value) {
    options.settings.emplace_back("hivevar:" + name, value);
  });
  app.add_option("--config", options.config,
                 "hive-site.xml or its folder (default: $HIVE_CONF_DIR, or $HIVE_HOME/conf)")
      ->type_name("PATH");
  add_output_options(app, options.output);
  app.add_option("--home", options.service.home,
                 "The catalog's folder (default: $DIPPER_HOME, or dipper in the XDG data folder)")
      ->type_name("DIR");
  app.add_option("--threads", options.service.threads, "Threads for a query (default: one for each core)")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
  app.add_option("--memory-limit", options.service.memory_bytes,
                 "The process's memory, such as 2GB (default: 80% of the cgroup's or machine's)")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(true).description(""));
  app.add_flag_callback(
      "--follow", [&] { options.settings.emplace_back(settings::kFollow.key, "true"); },
      "Keep a filtering query running on new records");
  app.add_subcommand("pipes", "Run the pipes and rebuild the indexes that have a schedule, until SIGTERM or Ctrl-C")
      ->fallthrough()
      ->excludes(statements)
      ->excludes(file)
      ->callback([&] { options.task = Options::Task::Pipes; });
  app.add_subcommand("backup", "Copy the home folder as it is at one moment, even while it is in use")
      ->fallthrough()
      ->excludes(statements)
      ->excludes(file)
      ->callback([&] { options.task = Options::Task::Backup; })
      ->add_option("folder", options.backup_folder, "A new folder, which then is a home folder")
      ->type_name("DIR")
      ->required();
  add_serve_command(app, options)->excludes(statements)->excludes(file);
  const auto print = [&](const std::string& name) {
    throw CLI::CallForVersion(std::string(trim_end(reference(name, app))), 0);
  };
  app.add_option_function<std::string>("--reference", print, "Print a page of the manual, or a shell's completions")
      ->type_name("NAME")
      ->check(CLI::IsMember(std::vector<std::string>(kReferences.begin(), kReferences.end())));
  app.add_flag_callback("--functions", [&] { print("functions"); })->group("");
  try {
    app.parse(with_two_dashes(app, {argv + 1, argv + argc}));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  return options;
}

}  // namespace dipper::cli
