#include "cli/console.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/progress.h"
#include "cli/table_printer.h"
#include "cli/terminal.h"
#include "cli/terminal_text.h"
#include "common/finally.h"
#include "engine/ipc/arrow_writer.h"
#include "formats/results/encoder.h"
#include "tables/columns.h"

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

formats::RowPrinter printer_for(const execution::Result& result, const OutputOptions& options) {
  using Form = formats::Delimited::Form;
  switch (options.layout) {
    case Layout::Json:
      return formats::json_printer(result.printed(), formats::JsonRows::Array);
    case Layout::JsonLines:
      return formats::json_printer(result.printed(), formats::JsonRows::Lines);
    default:
      return formats::delimited_printer(result.printed(), {options.layout == Layout::Csv ? Form::Csv : Form::Tsv,
                                                           options.header, options.null_as_empty});
  }
}

}  // namespace

void Console::check_binary() const {
  const std::string_view layout = layout_name(options_.layout);
  if (isatty(STDOUT_FILENO) != 0) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is binary, so it is not written to a terminal", layout),
                Hint{fmt::format("send it to a file or a program, as with > rows.{}", layout)});
  }
  if (!has_written_binary_) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} holds one result, and one has been written", layout),
              Hint{"give each query a run of its own"});
}

Spool* Console::begin_query() {
  parquet_.reset();
  if (is_binary(options_.layout)) check_binary();
  return options_.layout == Layout::Parquet ? &parquet_.emplace() : nullptr;
}

std::uint64_t Console::write_binary(execution::Result& result) {
  check_binary();
  if (options_.layout == Layout::Parquet) {
    throw Error(ErrorCode::Unsupported, "the statement has run, but only a query's rows can be written as Parquet",
                Hint{"choose another --outputformat for it"});
  }
  if (result.is_live && options_.layout == Layout::Feather) {
    throw Error(ErrorCode::Unsupported, "a followed query never ends, so it cannot be a Feather file",
                Hint{"--outputformat arrow writes a stream"});
  }
  has_written_binary_ = true;
  const auto form = options_.layout == Layout::Feather ? engine::ArrowForm::File : engine::ArrowForm::Stream;
  std::vector<Field> columns = tables::distinct_fields(result.columns);
  // Arrow has a type for a column of NULLs.
  for (std::size_t index = 0; index < columns.size(); ++index) columns[index].type = result.columns[index].type;
  return engine::write_arrow(columns, *result.rows, form, result.is_live, write_output);
}

std::uint64_t Console::write(execution::Result& result) {
  is_following_ = result.is_live;
  const Finally stop([&] { is_following_ = false; });
  if (is_binary(options_.layout)) return write_binary(result);
  if (options_.layout == Layout::Table || options_.layout == Layout::Vertical) return print_table(result, options_);
  formats::RowPrinter printer = printer_for(result, options_);
  std::uint64_t count = 0;
  for (formats::EncodedRows rows; result.rows->next_encoded(printer.encoder(), rows); count += rows.size) {
    write_output(printer.add(rows, rows.size));
  }
  write_output(printer.end());
  return count;
}

void Console::finish(const execution::Result& result, const execution::Stats& stats) {
  if (const std::optional<Spool> file = std::exchange(parquet_, std::nullopt)) {
    has_written_binary_ = true;
    file->read(write_output);
  }
  if (options_.stats) write_error(execution::stats_as_json(result, stats) + "\n");
  write_error(options_.timing ? styled(STDERR_FILENO, Style::Faint, timing_line(result, stats)) + "\n" : "");
}

void Console::show(const execution::Progress& progress) const {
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
