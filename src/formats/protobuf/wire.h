#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/bytes.h"

/// Protobuf's fields as bytes, whatever their schema.
namespace dipper::formats::protobuf {

enum class Wire : std::uint8_t { Varint, Fixed64, Sized, StartGroup, EndGroup, Fixed32 };

/// One appearance of a field in a message.
struct Occurrence {
  Wire wire = Wire::Varint;
  /// Of a number.
  std::uint64_t bits = 0;
  /// Of a sized field, or inside a group.
  std::string_view bytes;
};

/// The bytes inside the group that `in` has just begun. It takes a copy, so that the caller's can stay in registers.
std::string_view group_at(ByteReader in, int depth);

[[gnu::always_inline]] inline Occurrence take_payload(ByteReader& in, Wire wire, int depth = 0) {
  if (wire == Wire::Sized || wire == Wire::Varint) [[likely]] {
    const std::uint64_t number = in.varint();
    return wire == Wire::Sized ? Occurrence{wire, 0, in.take(number)} : Occurrence{wire, number};
  }
  if (wire == Wire::Fixed64) return {wire, in.little_endian<std::uint64_t>()};
  if (wire == Wire::Fixed32) return {wire, in.little_endian<std::uint32_t>()};
  if (wire != Wire::StartGroup) {
    throw Malformed("the value is not a Protobuf message: a field has an impossible wire type");
  }
  const std::string_view inside = in.take(group_at(in, depth).size());
  in.varint();  // The tag that ends it.
  return {wire, 0, inside};
}

inline std::string_view group_at(ByteReader in, int depth) {
  constexpr int kMaxDepth = 100;
  if (depth == kMaxDepth) throw Malformed("the value has groups nested more than 100 deep");
  const std::string_view start = in.rest();
  while (true) {
    const std::size_t size = start.size() - in.rest().size();
    const auto wire = static_cast<Wire>(in.varint() & 7);
    if (wire == Wire::EndGroup) return start.substr(0, size);
    take_payload(in, wire, depth + 1);
  }
}

/// Calls `visit(number, occurrence)` for each field in a message. Throws Malformed.
template <typename Visit>
void for_each_field(std::string_view message, Visit visit) {
  for (ByteReader in(message); !in.done();) {
    const std::uint64_t tag = in.varint();
    if (tag < 8) throw Malformed("the value is not a Protobuf message: a field has the number 0");
    visit(tag >> 3, take_payload(in, static_cast<Wire>(tag & 7)));
  }
}

inline void append_tag(std::string& out, int number, Wire wire) {
  append_varint(out, (static_cast<std::uint64_t>(number) << 3) | static_cast<std::uint64_t>(wire));
}

/// Appends what `write` does, as a sized field.
template <typename Write>
void append_sized(std::string& out, int number, Write write) {
  append_tag(out, number, Wire::Sized);
  const std::size_t start = out.size();
  write();
  std::string size;
  append_varint(size, out.size() - start);
  out.insert(start, size);
}

}  // namespace dipper::formats::protobuf
