#include "cli/console.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/layouts.h"
#include "cli/terminal_text.h"
#include "formats/text/printing.h"

namespace dipper::cli {
namespace {

/// A failure to write there has nowhere to be reported.
void print_to_stderr(const std::string& text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

void flush_rows(std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return text.clear();
  if (errno == EPIPE) throw OutputClosed();
  throw Error(ErrorCode::Storage, "cannot write the rows: " + std::generic_category().message(errno));
}

/// The line with a caret under the fault. Of a long line, only the part around it.
std::string pointed_line(const session::ScriptError::Place& place) {
  constexpr std::size_t kReach = 80;
  std::string text = place.text;
  std::ranges::replace(text, '\t', ' ');
  const std::size_t start = place.offset - std::min(place.offset, kReach);
  const std::string before = (start > 0 ? "..." : "") + harmless(text.substr(start, place.offset - start));
  const std::string after =
      harmless(text.substr(place.offset, kReach)) + (text.size() > place.offset + kReach ? "..." : "");
  const std::string number = std::to_string(place.line);
  return fmt::format("  {} | {}{}\n  {:{}} | {:{}}^\n", number, before, after, "", number.size(), "",
                     display_width(before));
}

}  // namespace

std::uint64_t Console::write(session::Result& result) {
  const std::unique_ptr<RowPrinter> printer = make_printer(result, options_);
  std::uint64_t count = 0;
  std::string text;
  while (const std::optional<formats::RowsView> rows = result.rows->next()) {
    printer->add(*rows, text);
    count += rows->size;
    flush_rows(text);
  }
  printer->end(text);
  flush_rows(text);
  return count;
}

void Console::finish(const session::Result& result, const session::Stats& stats) {
  if (options_.stats) {
    std::string columns;
    for (const Field& column : result.columns) {
      formats::print_json_string(columns += columns.empty() ? R"({"name":)" : R"(,{"name":)", column.name);
      formats::print_json_string(columns += R"(,"type":)", column.type.name());
      columns += '}';
    }
    print_to_stderr(fmt::format(
        R"({{"rows":{},"records_read":{},"bytes_fetched":{},"splits":{},"reader":{},"bad_records":{},"files_read":{},"elapsed_ms":{:.1f},"columns":[{}]}})"
        "\n",
        stats.rows, stats.records_read, stats.bytes_fetched, stats.splits,
        stats.reader.empty() ? "null" : '"' + stats.reader + '"', stats.bad_records, stats.files_read, stats.elapsed_ms,
        columns));
  }
  prompt();
}

void Console::prompt() const {
  if (interactive_) print_to_stderr("dipper> ");
}

void print_notice(const std::string& text) { print_to_stderr("notice: " + harmless(text) + "\n"); }

void print_log(const std::string& text) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  print_to_stderr(fmt::format("{:%FT%TZ} {}\n", now, harmless(text)));
}

void print_error(const Error& error) {
  std::string text = "error: " + harmless(error.what()) + "\n";
  if (const auto* in_script = dynamic_cast<const session::ScriptError*>(&error)) {
    const session::ScriptError::Place& place = in_script->place();
    if (!place.script.empty() || place.line > 1) {
      text += fmt::format("  at line {}{}{}\n", place.line, place.script.empty() ? "" : " of ", harmless(place.script));
    }
    if (!place.text.empty()) text += pointed_line(place);
  }
  if (!error.hint().empty()) text += "hint: " + harmless(error.hint()) + "\n";
  print_to_stderr(text);
}

}  // namespace dipper::cli
