#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace dipper::formats {

/// The parts of a nested value that a query reads. A decoder need not build or check the other parts.
struct Projection {
  static const Projection& whole();

  /// The projection of a struct's field, an array's elements, or a map's keys or values. Null if the child is unread.
  [[nodiscard]] const Projection* child(std::size_t index) const {
    if (is_whole) return this;
    const auto found = children.find(index);
    return found != children.end() ? &found->second : nullptr;
  }
  /// Whether a map's entry is read.
  [[nodiscard]] bool has_key(std::string_view key) const { return keys.empty() || keys.contains(key); }

  bool is_whole = false;
  /// The children that are read, by their index in `Type::fields`.
  std::map<std::size_t, Projection> children;
  /// The keys that are read from a map with STRING keys. Empty if every entry is read.
  std::set<std::string, std::less<>> keys;
};

inline const Projection& Projection::whole() {
  static const Projection kWhole{.is_whole = true};
  return kWhole;
}

}  // namespace dipper::formats
