#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/cancellation.h"
#include "lake/snapshot.h"

/// Patterns of paths, as in a shell: `*`, `?` and `[a-z]` within a name, `**` for any folders, and `{a,b}`.
namespace dipper::lake {

inline constexpr std::string_view kWildcards = "*?[";

/// The text with each choice of the alternatives in its braces. Throws LimitExceeded.
std::vector<std::string> expand_braces(const std::string& text);

struct Matches {
  std::vector<File> files;
  std::vector<std::string> folders;
};

/// What a pattern without braces matches below a folder. A wildcard matches no hidden name, and `**` follows no link.
/// `admit` is called, on this thread, before a link or a hidden name is used, and may throw. Throws Storage.
Matches match_pattern(storage::Storage& storage, const std::string& folder, std::string_view pattern,
                      const std::function<void(const std::string& path)>& admit, const Cancellation& cancellation);

}  // namespace dipper::lake
