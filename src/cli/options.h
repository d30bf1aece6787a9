#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "session/service.h"

namespace dipper::cli {

inline constexpr int kStatementFailed = 1;
inline constexpr int kWrongCall = 2;
inline constexpr int kInterrupted = 130;

enum class Layout : std::uint8_t { Table, Vertical, Csv, Tsv, Json, JsonLines, Parquet, Arrow, Feather };
inline bool is_binary(Layout layout) { return layout >= Layout::Parquet; }

/// Takes beeline's names too, in any letter case. Throws InvalidArgument.
Layout layout_named(std::string_view name);
std::string_view layout_name(Layout layout);

struct OutputOptions {
  Layout layout = Layout::Tsv;
  bool header = true;
  bool null_as_empty = false;
  bool stats = false;
  bool timing = false;
  /// The widest that a printed table may be, or 0 for the terminal's width.
  std::size_t max_width = 0;
};

struct Options {
  enum class Task : std::uint8_t { Statements, Pipes, Serve, Backup };

  Task task = Task::Statements;
  std::optional<std::filesystem::path> config;
  /// If neither `statements` nor `file` is set, statements come from standard input.
  std::vector<std::string> statements;
  std::optional<std::string> file;
  std::optional<std::string> database;
  std::filesystem::path backup_folder;
  /// Settings, and variables under `hivevar:`.
  std::vector<std::pair<std::string, std::string>> settings;
  /// `client_file` comes from `-F`. `client` comes from `-X`, `-b` and `-r`, and overrides the file.
  std::optional<std::string> client_file;
  Properties client;
  session::Service::Options service;
  OutputOptions output;
};

/// Merges Hadoop's files, then `-F`, `-X`, `-b` and `-r`, then the other settings. Later sources win. Throws Error.
Properties all_settings(const Options& options, const NoticeSink& notice);

/// The options, or the exit status after printing help or a usage error.
std::variant<Options, int> parse_options(int argc, const char* const* argv);

}  // namespace dipper::cli
