#include "cli/console.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/layouts.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "cli/terminal_text.h"
#include "formats/text/printing.h"

namespace dipper::cli {
namespace {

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

/// Members of a JSON object, each with its comma. There are none unless the statement ran on Spark.
std::string task_members(const engine::TaskProgress& tasks) {
  std::string workers;
  for (const auto& [name, done] : tasks.workers) {
    formats::print_json_string(workers += workers.empty() ? "" : ",", name);
    workers += fmt::format(R"(:{{"tasks":{},"scans":{},"shuffles":{}}})", done.all, done.scans, done.shuffles);
  }
  return tasks.planned == 0 ? "" : fmt::format(R"("tasks":{},"workers":{{{}}},)", tasks.done, workers);
}

}  // namespace

std::uint64_t Console::write(session::Result& result) {
  const std::unique_ptr<RowPrinter> printer = make_printer(result, options_);
  is_following_ = result.is_live;
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> until_end(&is_following_,
                                                                                   [](auto* flag) { *flag = false; });
  std::uint64_t count = 0;
  std::string text;
  while (const std::optional<formats::RowsView> rows = result.rows->next()) {
    printer->add(*rows, text);
    count += rows->size;
    write_output(text);
    text.clear();
  }
  printer->end(text);
  write_output(text);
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
    write_error(fmt::format(
        R"({{"rows":{},"records_read":{},"bytes_fetched":{},"splits":{},"reader":{},"bad_records":{},"files_read":{},"elapsed_ms":{:.1f},{}"columns":[{}]}})"
        "\n",
        stats.rows, stats.records_read, stats.bytes_fetched, stats.splits,
        stats.reader.empty() ? "null" : '"' + stats.reader + '"', stats.bad_records, stats.files_read, stats.elapsed_ms,
        task_members(stats.tasks), columns));
  }
  write_error(options_.timing ? styled(STDERR_FILENO, Style::Faint, timing_line(result, stats)) + "\n" : "");
}

void Console::show(const session::Progress& progress) const {
  if (progress.elapsed < std::chrono::milliseconds(500) || is_following_ || !is_screen(STDERR_FILENO)) return;
  show_status(progress_line(progress, terminal_width(STDERR_FILENO)));
}

void print_notice(const std::string& text) {
  write_error(styled(STDERR_FILENO, Style::Yellow, "notice:") + " " + harmless(text) + "\n");
}

void print_log(const std::string& text) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  write_error(fmt::format("{:%FT%TZ} {}\n", now, harmless(text)));
}

void print_error(const Error& error) {
  std::string text = styled(STDERR_FILENO, Style::Red, "error:") + " " + harmless(error.what()) + "\n";
  if (const auto* in_script = dynamic_cast<const session::ScriptError*>(&error)) {
    const session::ScriptError::Place& place = in_script->place();
    if (!place.script.empty() || place.line > 1) {
      text += fmt::format("  at line {}{}{}\n", place.line, place.script.empty() ? "" : " of ", harmless(place.script));
    }
    if (!place.text.empty()) text += pointed_line(place);
  }
  if (!error.hint().empty()) text += styled(STDERR_FILENO, Style::Cyan, "hint:") + " " + harmless(error.hint()) + "\n";
  write_error(text);
}

}  // namespace dipper::cli
