// libFuzzer's entry points, for the one target that is linked with them.
#include <filesystem>
#include <fstream>
#include <span>

#include "target.h"

namespace {

const dipper::fuzz::Target& target() {
  static const dipper::fuzz::Target& only = *dipper::fuzz::Target::all().at(0);
  return only;
}

}  // namespace

/// Writes the seeds into the folder that `--seeds=` names. libFuzzer ignores flags with two dashes.
// NOLINTNEXTLINE(readability-identifier-naming,readability-non-const-parameter): libFuzzer declares it.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  constexpr std::string_view kFlag = "--seeds=";
  for (const std::string_view argument : std::span(*arguments, *count)) {
    if (!argument.starts_with(kFlag)) continue;
    const std::filesystem::path folder = argument.substr(kFlag.size());
    int number = 0;
    for (const std::string& seed : target().seeds()) std::ofstream(folder / std::to_string(++number)) << seed;
  }
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer declares it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static_cast<void>(target().accepts({reinterpret_cast<const char*>(bytes), size}));
  return 0;
}
