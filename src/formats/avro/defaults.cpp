#include "formats/avro/defaults.h"

#include <algorithm>

#include "common/strings/utf8.h"
#include "formats/avro/wire.h"
#include "formats/text/numbers.h"

namespace dipper::formats::avro {
namespace {

class DefaultEncoder {
 public:
  bool add(const Json& value, const Node& type) {
    // Unions of records can make it try the same value again and again.
    if (--steps_left_ < 0) return false;
    switch (type.form) {
      case Form::Null:
        return value.is_null();
      case Form::Boolean:
        bytes += value == true ? '\1' : '\0';
        return value.is_boolean();
      case Form::Int:
      case Form::Long:
        if (value.is_number_integer()) append_long(bytes, value.get<std::int64_t>());
        return value.is_number_integer();
      case Form::Float:
      case Form::Double:
        return add_real(value, type);
      case Form::Record:
        return value.is_object() &&
               std::ranges::all_of(type.members, [&](const Member& member) { return add_member(value, member); });
      case Form::Array:
      case Form::Map:
        return (type.form == Form::Map ? value.is_object() : value.is_array()) && add_items(value, type);
      case Form::Union:
        return add_branch(value, type);
      default:
        return value.is_string() && add_text(value.get<std::string>(), type);
    }
  }

  std::string bytes;

 private:
  bool add_real(const Json& value, const Node& type) {
    std::optional<double> number = value.is_string() ? parse_double(value.get<std::string>()) : std::nullopt;
    if (value.is_number()) number = value.get<double>();
    if (number) append_real(bytes, *number, type.form == Form::Float);
    return number.has_value();
  }

  bool add_member(const Json& record, const Member& member) {
    if (const Json* value = find_member(record, member.name)) return add(*value, *member.type);
    bytes += member.fallback.value_or("");
    steps_left_ -= std::ssize(member.fallback.value_or(""));
    return member.fallback && steps_left_ >= 0;
  }

  bool add_items(const Json& value, const Node& type) {
    if (!value.empty()) append_long(bytes, std::ssize(value));
    for (const auto& item : value.items()) {
      if (type.form == Form::Map) append_sized(bytes, item.key());
      if (!add(item.value(), *type.parts[0])) return false;
    }
    append_long(bytes, 0);
    return true;
  }

  bool add_branch(const Json& value, const Node& type) {
    const std::size_t start = bytes.size();
    for (std::int64_t branch = 0; branch < std::ssize(type.parts); ++branch) {
      bytes.resize(start);
      append_long(bytes, branch);
      if (add(value, *type.parts[branch])) return true;
    }
    return false;
  }

  bool add_text(std::string text, const Node& type) {
    if (type.form == Form::Enum) {
      const auto symbol = std::ranges::find(type.symbols, text);
      append_long(bytes, symbol - type.symbols.begin());
      return symbol != type.symbols.end();
    }
    if (type.form != Form::String) {  // Each character stands for a byte.
      const std::u32string characters = utf8::decode(text);
      text.assign(characters.begin(), characters.end());
    }
    if (type.form != Form::Fixed) append_long(bytes, std::ssize(text));
    bytes += text;
    return type.form != Form::Fixed || text.size() == type.size;
  }

  std::int64_t steps_left_ = 10'000;
};

}  // namespace

std::optional<std::string> encode_default(const Json& value, const Node& type) {
  DefaultEncoder encoder;
  return encoder.add(value, type) ? std::optional(std::move(encoder.bytes)) : std::nullopt;
}

}  // namespace dipper::formats::avro
