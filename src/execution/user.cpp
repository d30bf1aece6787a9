#include "execution/user.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

namespace dipper::execution {

User User::of_process() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  const std::string name = found != nullptr ? found->pw_name : std::to_string(geteuid());
  return {name, name, true, true};
}

}  // namespace dipper::execution
