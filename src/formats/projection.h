#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace dipper::formats {

/// The parts of a nested value that a query reads. A decoder need not build or judge the others.
struct Projection {
  static const Projection& whole();

  /// What is read of a struct's field, an array's elements, or a map's keys and values. Null if nothing is.
  [[nodiscard]] const Projection* child(std::size_t index) const {
    if (is_whole) return this;
    const auto found = children.find(index);
    return found != children.end() ? &found->second : nullptr;
  }
  /// Whether a map's entry is read.
  [[nodiscard]] bool has_key(std::string_view key) const { return keys.empty() || keys.contains(key); }

  bool is_whole = false;
  /// By their place in `Type::fields`.
  std::map<std::size_t, Projection> children;
  /// If only some entries of a map with STRING keys are read.
  std::set<std::string, std::less<>> keys;
};

inline const Projection& Projection::whole() {
  static const Projection kWhole{.is_whole = true};
  return kWhole;
}

}  // namespace dipper::formats
