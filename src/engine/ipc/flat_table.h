#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dipper::engine {

/// As much of a FlatBuffers table as Arrow's messages need. A field is named by its place in the table's declaration,
/// where a union takes two places.
class FlatTable {
 public:
  /// A boolean, an enum or an integer of any width.
  FlatTable& number(std::size_t field, std::int64_t value);
  FlatTable& text(std::size_t field, std::string_view value);
  FlatTable& table(std::size_t field, const FlatTable& value);
  FlatTable& tables(std::size_t field, std::span<const FlatTable> values);
  /// A vector of structs, each of which is `words` integers of 8 bytes.
  FlatTable& structs(std::size_t field, std::span<const std::int64_t> values, std::size_t words);

  /// A buffer with this table as its root. Its size is a multiple of 8.
  [[nodiscard]] std::string finish() const;

 private:
  /// Bytes that hold an object and all that it refers to. They may lie at any multiple of 8, since offsets are
  /// relative.
  struct Object {
    std::string bytes;
    std::size_t start = 0;
  };
  struct Slot {
    std::size_t field = 0;
    std::int64_t number = 0;
    /// Has no bytes in a number's slot.
    Object object;
  };

  /// Appends the object, and makes the offset at `place` point to it.
  static void link(std::string& bytes, std::size_t place, const Object& object);
  /// A vector whose items begin at a multiple of 8.
  static Object vector_of(std::size_t count, std::string_view items);
  [[nodiscard]] Object object() const;

  std::vector<Slot> slots_;
};

}  // namespace dipper::engine
