#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "session/service.h"

namespace dipper::cli {

inline constexpr int kStatementFailed = 1;
inline constexpr int kWrongCall = 2;
inline constexpr int kInterrupted = 130;

enum class Layout : std::uint8_t { Table, Vertical, Csv, Tsv, Json, JsonLines };

struct OutputOptions {
  Layout layout = Layout::Tsv;
  bool header = true;
  bool null_as_empty = false;
  bool stats = false;
};

struct Options {
  /// `dipper pipes`.
  bool runs_pipes = false;
  /// With neither, statements come from standard input.
  std::vector<std::string> statements;
  std::optional<std::string> file;
  std::optional<std::string> database;
  /// Settings, and variables under `hivevar:`.
  std::vector<std::pair<std::string, std::string>> settings;
  session::Service::Options service;
  OutputOptions output;
};

/// The options, or the exit status after printing help or a complaint.
std::variant<Options, int> parse_options(int argc, const char* const* argv);

}  // namespace dipper::cli
