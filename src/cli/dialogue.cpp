#include "cli/dialogue.h"

#include <fmt/format.h>

#include <sstream>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "common/strings/text.h"
#include "hiveql/script.h"

namespace dipper::cli {
namespace {

/// Whether a word after these lines would begin a statement of its own.
bool ends_statement(const std::string& lines) {
  std::istringstream script(lines + "next");
  hiveql::ScriptReader reader(script);
  std::string last;
  while (const std::optional<hiveql::ScriptStatement> statement = reader.next()) last = statement->text;
  return trim(last) == "next";
}

}  // namespace

Dialogue::Dialogue(session::Session& session, Console& console, const std::filesystem::path& home)
    : session_(session),
      console_(console),
      editor_(
          home / "history", [this](std::string_view line, std::size_t cursor) { return complete(line, cursor); },
          doorbell_) {}

void Dialogue::run() {
  write_error("Dipper " DIPPER_VERSION ". End a statement with ; and type help for more.\n");
  for (bool more = true; more;) {
    try {
      const std::optional<std::string> entry = read_entry();
      more = entry && run_entry(*entry);
    } catch (const LineEditor::Interrupted&) {
      write_error("^C\n");
    } catch (const Error& error) {
      is_reading_ = false;
      print_error(error);
    }
  }
}

void Dialogue::interrupt() {
  if (is_reading_) doorbell_.interrupt();
  session_.cancel();  // Completion may be waiting for a broker.
}

std::optional<std::string> Dialogue::read_entry() {
  entry_.clear();
  is_reading_ = true;
  const std::string name = session_.database() == "default" ? "dipper" : session_.database();
  while (const auto line = editor_.read(entry_.empty() ? name + "> " : fmt::format("{:>{}}> ", "...", name.size()))) {
    entry_ += *line;
    // Looking at every line of a long statement would take the square of its length.
    const bool may_end = entry_ == *line || line->find_first_of(";/") != std::string::npos;
    if (!is_command(entry_) && (!may_end || !ends_statement(entry_))) continue;
    is_reading_ = false;
    return std::string(trim(entry_));
  }
  write_error(entry_.empty() ? "\n" : "\nThe last statement had no ; and was not run.\n");
  return std::nullopt;
}

bool Dialogue::run_entry(const std::string& entry) {
  if (!entry.empty() && hide_secrets(entry) == entry && !lower(entry).starts_with("!connect")) editor_.remember(entry);
  const std::optional<std::string> statements =
      is_command(entry) ? run_command(entry, console_.options(), editor_) : entry;
  if (!statements) return false;
  std::istringstream script(*statements);
  session_.resume();
  session_.run(script, "", console_);
  return true;
}

session::Session::Completions Dialogue::complete(std::string_view line, std::size_t cursor) {
  if (entry_.empty() && line.starts_with('!') && line.find(' ') >= cursor) {
    std::vector<std::string> names = command_names();
    std::erase_if(names, [&](const std::string& name) { return !name.starts_with(line.substr(0, cursor)); });
    return {0, names};
  }
  session::Session::Completions found = session_.complete(entry_ + std::string(line), entry_.size() + cursor);
  if (found.start < entry_.size()) return {};
  found.start -= entry_.size();
  return found;
}

}  // namespace dipper::cli
