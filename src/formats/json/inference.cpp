#include "formats/json/inference.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/json/compact.h"
#include "settings/topics.h"

namespace dipper::formats::json {

/// What has stood at one place in the objects.
struct Inference::Seen {
  static constexpr int kMaxDepth = 20;
  static constexpr std::size_t kMaxColumns = 1000;
  /// An inner object with more keys than this is taken for a map.
  static constexpr std::size_t kMaxFields = 200;

  /// Widest last, among the numbers.
  enum class Form : std::uint8_t { Null, Integer, LongInteger, HugeInteger, Real, Boolean, Array, Object, Map, Text };

  static Form number_form(std::string_view text) {
    constexpr std::int64_t kExactAsDouble = std::int64_t{1} << 53;
    if (const auto number = parse_number<std::int64_t>(text)) {
      return *number >= -kExactAsDouble && *number <= kExactAsDouble ? Form::Integer : Form::LongInteger;
    }
    if (text.find_first_of(".eE") != std::string_view::npos) return Form::Real;
    return trim(text, "-").size() <= kMaxPrecision ? Form::HugeInteger : Form::Text;
  }

  /// Forms that no other type holds without loss make text.
  void widen(Form other) {
    const Form least = std::min(form, other);
    form = std::max(form, other);
    const bool holds_both = least == form || least == Form::Null || form < Form::Real ||
                            (form == Form::Real && least == Form::Integer) ||
                            (form == Form::Map && least == Form::Object);
    if (!holds_both) form = Form::Text;
  }

  template <typename Value>
  void learn(Value value, int depth, int& room) {
    if (value.is_object() || value.is_array()) {
      const Form container = value.is_array() ? Form::Array : Form::Object;
      widen(depth > kMaxDepth ? Form::Text : container);
      if (form == Form::Object) learn_fields(value, depth, room);
      if (form != Form::Array) return;
      parts.resize(1);
      return value.for_each_element([&](Value element) { parts[0].learn(element, depth + 1, room); });
    }
    const Scalar scalar = value.scalar();
    if (scalar.token == Scalar::Token::Number) widen(number_form(scalar.text));
    if (scalar.token == Scalar::Token::Boolean) widen(Form::Boolean);
    if (scalar.token == Scalar::Token::String) widen(Form::Text);
  }

  template <typename Value>
  void learn_fields(Value object, int depth, int& room) {
    std::size_t place = 0;
    object.for_each_member(KeyFilter::all(), [&](const auto& written_key, Value member) {
      const std::string_view name = written_key.text();
      // Keys mostly come in the order that they had before.
      if (place >= parts.size() || parts[place].key != name) {
        if (!places.contains(name) && !add_field(name, depth, room)) return;
        place = places.find(name)->second;
      }
      parts[place++].learn(member, depth + 1, room);
    });
  }

  bool add_field(std::string_view name, int depth, int& room) {
    if (depth > 0 && parts.size() == kMaxFields) widen(Form::Map);
    if (form == Form::Map || parts.size() == kMaxColumns || room == 0) return false;
    --room;
    places.emplace(name, parts.size());
    parts.emplace_back().key = name;
    return true;
  }

  std::string key;
  Form form = Form::Null;
  /// An array's element, or an object's fields in the order in which they came.
  std::vector<Seen> parts;
  std::map<std::string, std::size_t, std::less<>> places;
};

/// Gives each key its name in lower case, or a new one if that is taken or cannot be typed.
class Inference::Naming {
 public:
  explicit Naming(const Seen& root) { collect(root); }

  std::vector<Field> fields_of(const Seen& object, const std::vector<Field>& reserved) {
    // Of several spellings, the last in byte order is the one in lower case.
    std::map<std::string, std::string_view> owners;
    for (const auto& [key, place] : object.places) owners[lower(key)] = key;
    std::vector<Field> fields;
    for (const Seen& part : object.parts) {
      const std::string name = lower(part.key);
      const bool keeps =
          owners.at(name) == part.key && name == tidied(name) && std::ranges::count(reserved, name, &Field::name) == 0;
      fields.push_back({keeps ? name : new_name(part.key), type_of(part)});
    }
    return fields;
  }

  std::map<std::string, std::string> renamed;

 private:
  static std::string tidied(std::string name) {
    constexpr std::size_t kMaxCharacters = 120;
    std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == '`'; }, '_');
    return std::string(name.empty() ? "empty" : utf8::prefix(name, kMaxCharacters));
  }

  void collect(const Seen& seen) {
    taken_.insert(lower(seen.key));
    for (const Seen& part : seen.parts) collect(part);
  }

  /// One that no key has anywhere, since `dipper.json.names` holds at every depth.
  const std::string& new_name(const std::string& key) {
    std::string& name = renamed[key];
    const std::string stem = tidied(lower(key));
    for (int& number = numbers_[stem]; name.empty();) {
      const std::string wanted = ++number == 1 ? stem : fmt::format("{}_{}", stem, number);
      if (taken_.insert(wanted).second) name = wanted;
    }
    return name;
  }

  Type type_of(const Seen& seen) {
    switch (seen.form) {
      case Seen::Form::Integer:
      case Seen::Form::LongInteger:
        return Kind::BigInt;
      case Seen::Form::HugeInteger:
        return Type::decimal(kMaxPrecision, 0);
      case Seen::Form::Real:
        return Kind::Double;
      case Seen::Form::Boolean:
        return Kind::Boolean;
      case Seen::Form::Array:
        return Type::array(type_of(seen.parts[0]));
      case Seen::Form::Object:
        return seen.parts.empty() ? Kind::String : Type::structure(fields_of(seen, {}));
      case Seen::Form::Map:
        return Type::map(Kind::String, Kind::String);
      case Seen::Form::Null:
      case Seen::Form::Text:
        break;
    }
    return Kind::String;
  }

  std::set<std::string> taken_;
  std::map<std::string, int> numbers_;
};

Inference::Inference()
    : root_(std::make_unique<Seen>()), index_(std::make_unique<TokenIndex>(TokenIndex::Check::Everything)) {}

Inference::~Inference() = default;

bool Inference::add(std::string_view value) {
  if (value.starts_with(kByteOrderMark)) value.remove_prefix(kByteOrderMark.size());
  const simdjson::padded_string text(trim_end(value, std::string_view("\0", 1)));
  if (!trim(std::string_view(text)).starts_with('{')) return false;
  try {
    if (const auto object = index_->open(text)) {
      root_->learn(*object, 0, room_);
      return true;
    }
    ondemand::parser parser;
    ondemand::document document = checked(parser.iterate(text));
    std::string checked_text;
    print_compact(ParsedValue(checked(document.get_value())), checked_text);
    if (!document.at_end()) return false;
    document.rewind();
    root_->learn(ParsedValue(checked(document.get_value())), 0, room_);
    return true;
  } catch (const BadValue&) {
    return false;
  }
}

Declaration Inference::declaration(const std::vector<Field>& reserved) const {
  Naming naming(*root_);
  Declaration found{naming.fields_of(*root_, reserved), {{settings::kJsonExact.key, "true"}}};
  if (!naming.renamed.empty()) found.properties[settings::kJsonNames.key] = nlohmann::json(naming.renamed).dump();
  return found;
}

}  // namespace dipper::formats::json
