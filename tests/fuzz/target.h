#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

namespace dipper::fuzz {

/// A parser under test. Each `*_fuzzer.cpp` defines one, which libFuzzer and the unit tests both run.
class Target {
 public:
  using Seeds = std::vector<std::string> (*)();
  using Parse = void (*)(std::string_view input);

  Target(const char* name, Seeds seeds, Parse parse) noexcept : name_(name), seeds_(seeds), parse_(parse) {
    latest = this;
  }

  /// Those that are linked into this program.
  static std::vector<const Target*> all() {
    std::vector<const Target*> targets;
    for (const Target* target = latest; target != nullptr; target = target->earlier_) targets.push_back(target);
    return targets;
  }

  [[nodiscard]] std::string name() const { return name_; }
  [[nodiscard]] std::vector<std::string> seeds() const { return seeds_(); }

  /// False if the parser refuses the input with an Error. Whatever this throws is a finding.
  [[nodiscard]] bool accepts(std::string_view input) const {
    try {
      parse_(input);
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::Internal) throw;
      return false;
    }
  }

 private:
  static inline const Target* latest = nullptr;

  const char* name_;
  Seeds seeds_;
  Parse parse_;
  const Target* earlier_ = latest;
};

inline void require(bool holds, std::string_view rule, std::string_view detail = {}) {
  if (!holds) throw std::logic_error(std::string("it does not hold that ").append(rule).append("\n").append(detail));
}

inline void require_same(const std::string& found, const std::string& expected, std::string_view rule) {
  if (found != expected) require(false, rule, "found:    " + found + "\nexpected: " + expected);
}

/// Runs a step in which even an Error is a finding.
template <typename Step>
auto without_error(std::string_view rule, std::string_view detail, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    require(false, rule, std::string(detail) + "\n" + error.what());
    throw;
  }
}

/// Removes the input's first bytes, which choose how the rest is read. Missing ones count as 0.
inline std::uint64_t take_choice(std::string_view& input, std::size_t bytes = 1) {
  std::uint64_t choice = 0;
  for (std::size_t at = 0; at < bytes && !input.empty(); ++at, input.remove_prefix(1)) {
    choice |= std::uint64_t{static_cast<std::uint8_t>(input.front())} << (8 * at);
  }
  return choice;
}

}  // namespace dipper::fuzz
