#include "cli/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/terminal_text.h"

namespace dipper::cli {
namespace {

std::string rounded_count(double count) {
  constexpr std::string_view kPrefixes = "kMGT";
  if (count < 10'000) return fmt::format("{:.0f}", count);
  std::size_t prefix = 0;
  count /= 1000;
  for (; count >= 999.95 && prefix + 1 < kPrefixes.size(); ++prefix) count /= 1000;
  return fmt::format("{:.1f}{}", count, kPrefixes[prefix]);
}

std::string rounded_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::ceil(seconds));
  if (whole < 100) return fmt::format("{} s", whole);
  return whole < 6000 ? fmt::format("{} min", (whole + 30) / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

std::string progress_line(const execution::Progress& progress, std::size_t width) {
  const double seconds = progress.elapsed.count();
  const auto read = static_cast<double>(progress.records_read);
  const auto planned = static_cast<double>(progress.records_planned);
  std::string line = fmt::format("working, {}", rounded_time(seconds));
  if (read > 0) line += fmt::format(", {} records read", rounded_count(read));
  if (const engine::TaskProgress& tasks = progress.tasks; tasks.planned > 0) {
    line = fmt::format("{} of {} tasks, {}", tasks.done, tasks.planned, line.substr(line.find(' ') + 1));
    for (const auto& [name, done] : tasks.workers) line += fmt::format("; {} on {}", done.all, harmless(name));
  } else if (read > 0 && read < planned) {
    // The room is fixed, so that the bar keeps its length as the figures change.
    constexpr std::size_t kRoomForFigures = 58;
    line = fmt::format("{:3.0f}%  {} of {} records, {}/s, {} left", std::floor(100 * read / planned),
                       rounded_count(read), rounded_count(planned), rounded_count(read / seconds),
                       rounded_time((planned - read) * seconds / read));
    const std::size_t length = std::min<std::size_t>(width - std::min(width, kRoomForFigures), 50);
    const auto filled = static_cast<std::size_t>(static_cast<double>(length) * read / planned);
    if (length >= 5) line.insert(0, fmt::format("[{:.<{}}] ", std::string(filled, '#'), length));
  }
  return line.substr(0, width - 1);
}

std::string timing_line(const execution::Result& result, const execution::Stats& stats) {
  std::string line = fmt::format("{} row{}", fmt::group_digits(stats.rows), stats.rows == 1 ? "" : "s");
  if (result.columns.empty()) line = stats.rows == 0 ? "done" : line + " written";
  line += fmt::format(" in {:.3f} s", stats.elapsed_ms / 1000);
  if (stats.records_read > 0) {
    line +=
        fmt::format(", {} record{} read", fmt::group_digits(stats.records_read), stats.records_read == 1 ? "" : "s");
  }
  return line;
}

}  // namespace dipper::cli
