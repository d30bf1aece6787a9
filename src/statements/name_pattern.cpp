#include "statements/name_pattern.h"

#include <fnmatch.h>

#include <algorithm>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"

namespace dipper::statements {

bool matches(const std::string& name, std::string_view pattern) {
  std::string glob = filled(lower(pattern), ".*", "*");
  for (std::size_t at = 0; at < glob.size(); at += glob[at] == '\\' ? 2 : 1) {
    if (glob[at] == '%' || glob[at] == '_') glob[at] = glob[at] == '%' ? '*' : '?';
  }
  return std::ranges::any_of(split(glob, '|'), [&](std::string_view choice) {
    return fnmatch(std::string(trim(choice)).c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  });
}

}  // namespace dipper::statements
