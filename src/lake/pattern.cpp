#include "lake/pattern.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <map>
#include <set>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "lake/partition_name.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

/// The offsets of the first braces that hold a comma, and of their own commas between them. Empty if there are none.
std::vector<std::size_t> first_choice(std::string_view text) {
  std::vector<std::vector<std::size_t>> open;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{') open.emplace_back();
    if (open.empty() || (text[at] != '{' && text[at] != ',' && text[at] != '}')) continue;
    open.back().push_back(at);
    if (text[at] != '}') continue;
    if (open.back().size() > 2) return open.back();
    open.pop_back();
  }
  return {};
}

bool matches_name(const std::string& part, const std::string& name) {
  if (part == name) return true;
  return (!is_hidden(name) || is_hidden(part)) && fnmatch(part.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

/// Walks one level of folders at a time, so that a remote store's folders are listed in parallel.
class PatternWalk {
 public:
  /// Folders, each with the parts of the pattern that its entries may match.
  using Level = std::map<std::string, std::set<std::size_t>>;

  PatternWalk(std::string_view pattern, const std::function<void(const std::string&)>& admit) : admit_(admit) {
    for (const std::string_view part : split(pattern, '/')) {
      if (!part.empty() && part != ".") parts_.emplace_back(part);
    }
    if (parts_.back() == "**") parts_.back() = "*";
  }

  void enter(const std::string& folder, std::size_t part) {
    while (next[folder].insert(part).second && parts_[part] == "**") ++part;
  }

  void visit(const std::string& folder, const storage::Entry& entry, std::size_t part) {
    if (parts_[part] == "**") {
      if (entry.is_folder && !entry.is_link && !is_hidden(entry.name)) enter(storage::child(folder, entry.name), part);
      return;
    }
    const bool is_last = part + 1 == parts_.size();
    if ((!is_last && !entry.is_folder) || !matches_name(parts_[part], entry.name)) return;
    const std::string path = storage::child(folder, entry.name);
    if (entry.is_link || is_hidden(entry.name)) admit_(path);
    if (!is_last) return enter(path, part + 1);
    entry.is_folder ? matches.folders.push_back(path) : matches.files.push_back({path, entry.stamp});
  }

  Level next;
  Matches matches;

 private:
  const std::function<void(const std::string&)>& admit_;
  std::vector<std::string> parts_;
};

}  // namespace

std::vector<std::string> expand_braces(const std::string& text) {
  constexpr std::size_t kMaxChoices = 10'000;
  constexpr std::size_t kMaxPatternBytes = 16'384;
  std::vector<std::string> expanded;
  std::vector<std::string> waiting{text};
  while (!waiting.empty()) {
    if (expanded.size() + waiting.size() > kMaxChoices || text.size() > kMaxPatternBytes) {
      throw Error(
          ErrorCode::LimitExceeded,
          fmt::format("the pattern {} has over {} choices or {} bytes", excerpt(text), kMaxChoices, kMaxPatternBytes),
          Hint{"use * in place of some braces"});
    }
    const std::string next = std::move(waiting.back());
    waiting.pop_back();
    const std::vector<std::size_t> marks = first_choice(next);
    if (marks.empty()) expanded.push_back(next);
    for (std::size_t end = marks.size(); end-- > 1;) {
      const std::string choice = next.substr(marks[end - 1] + 1, marks[end] - marks[end - 1] - 1);
      waiting.push_back(next.substr(0, marks.front()) + choice + next.substr(marks.back() + 1));
    }
  }
  return expanded;
}

Matches match_pattern(storage::Storage& storage, const std::string& folder, std::string_view pattern,
                      const std::function<void(const std::string& path)>& admit, const Cancellation& cancellation) {
  PatternWalk walk(pattern, admit);
  walk.enter(folder, 0);
  while (!walk.next.empty()) {
    const std::vector<PatternWalk::Level::value_type> level(walk.next.begin(), walk.next.end());
    walk.next.clear();
    std::vector<std::vector<storage::Entry>> entries(level.size());
    in_parallel(level.size(), storage::lanes_to(folder), [&](std::size_t index) {
      cancellation.check();
      entries[index] = storage.list(level[index].first);
    });
    for (std::size_t index = 0; index < level.size(); ++index) {
      for (const storage::Entry& entry : entries[index]) {
        for (const std::size_t part : level[index].second) walk.visit(level[index].first, entry, part);
      }
    }
  }
  return std::move(walk.matches);
}

}  // namespace dipper::lake
