#include "formats/inference/learner.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/strings/text.h"
#include "formats/connect/wrapper.h"
#include "formats/json/compact.h"
#include "formats/json/extent.h"

namespace dipper::formats::inference {
namespace {

using Form = Seen::Form;
using json::checked;
using json::Scalar;

constexpr int kMaxDepth = 20;
constexpr std::size_t kMaxColumns = 1000;
/// An inner object with more keys than this is taken for a map.
constexpr std::size_t kMaxFields = 200;
constexpr std::size_t kMaxSchemas = 1000;

/// The type that holds the values of two versions of a field.
Type holding_both(const Type& one, const Type& other) {
  if (one == other) return one;
  if ((one.is_integer() && other.is_integer()) || (one.is_floating() && other.is_floating())) {
    return std::max(one.kind, other.kind);
  }
  if (one.kind != Kind::Decimal || other.kind != Kind::Decimal) return Kind::String;
  const int scale = std::max(one.scale, other.scale);
  const int whole = std::max(one.precision - one.scale, other.precision - other.scale);
  // A Decimal that states no precision has all 38 digits, whatever its scale.
  return Type::decimal(std::min(whole + scale, kMaxPrecision), scale);
}

/// Calls `take` with the value that the text is. False unless it is one valid JSON value.
template <typename Take>
bool with_parsed(std::string_view text, Take take) {
  try {
    // simdjson gives a scalar as a value only inside a container.
    const simdjson::padded_string list(fmt::format("[{}]", text));
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document document = checked(parser.iterate(list));
    std::string printed;
    int count = 0;
    json::ParsedValue(checked(document.get_value())).for_each_element([&](json::ParsedValue value) {
      json::print_compact(value, printed);
      ++count;
    });
    if (count != 1 || !document.at_end()) return false;
    document.rewind();
    json::ParsedValue(checked(document.get_value())).for_each_element(take);
    return true;
  } catch (const BadValue&) {
    return false;
  }
}

}  // namespace

Learner::Learner(Content content, bool keeps_objects)
    : found_{.content = content},
      keeps_objects_(keeps_objects),
      index_(std::make_unique<json::TokenIndex>(json::TokenIndex::Check::Everything)) {}

Learner::~Learner() = default;

bool Learner::add(std::string_view value) {
  value = json::stripped(value);
  if (found_.content == Content::Objects) return add_objects(value);
  if (!value.starts_with('"')) return add_object(value);
  std::string inner;
  return with_parsed(value, [&](json::ParsedValue text) { inner = text.scalar().text; }) && add_object(trim(inner));
}

Findings Learner::findings() const {
  Findings found = found_;
  found.value.pair_images();
  return found;
}

bool Learner::add_object(std::string_view value) {
  if (!value.starts_with('{')) return false;
  if (const auto wrapper =
          value.find("\"payload\"") != std::string_view::npos ? connect::unwrap(value) : std::nullopt) {
    return add_wrapped(wrapper->schema, wrapper->payload);
  }
  const simdjson::padded_string text(value);
  const auto object = index_->open(text);
  if (!object) return parse(found_.value, value, 0);
  try {
    learn(found_.value, *object, 0);
    return true;
  } catch (const BadValue&) {
    return false;
  }
}

bool Learner::add_objects(std::string_view value) {
  if (value.starts_with('[')) {
    const std::string_view items = trim(value.substr(1));
    return (items.starts_with('{') || items == "]") && parse(found_.value, value, 0);
  }
  const std::vector<std::string_view> objects = json::split_objects(value);
  return !objects.empty() && parse(found_.value, fmt::format("[{}]", fmt::join(objects, ",")), 0);
}

bool Learner::add_wrapped(std::string_view schema, std::string_view payload) {
  if (!schemas_.contains(schema)) {
    try {
      if (schema != "null") declare(found_.value, connect::Schema::parse(schema), 0);
    } catch (const BadValue&) {
      return false;
    }
    parse(found_.schema, schema, 1);
    if (schemas_.size() < kMaxSchemas) schemas_.emplace(schema);
  }
  found_.has_wrappers = true;
  return parse(found_.value, payload, 0);
}

void Learner::declare(Seen& seen, const connect::Schema& schema, int depth) {
  const Kind kind = depth > kMaxDepth ? Kind::String : schema.type.kind;
  if (kind != Kind::Struct && kind != Kind::Array) {
    const Type type = depth > kMaxDepth ? Type(kind) : schema.type;
    seen.declared = seen.declared ? holding_both(*seen.declared, type) : type;
    using Meaning = connect::LogicalType::Meaning;
    seen.is_decimal =
        schema.logical.meaning == Meaning::Decimal || schema.logical.meaning == Meaning::VariableScaleDecimal;
    return;
  }
  seen.widen(kind == Kind::Struct ? Form::Object : Form::Array);
  if (seen.form == Form::Array) {
    seen.parts.resize(1);
    return declare(seen.parts[0], schema.parts[0], depth + 1);
  }
  for (const connect::Schema& field : schema.parts) {
    if (seen.form != Form::Object || !make_field(seen, field.field)) continue;
    declare(seen.parts[seen.places.at(field.field)], field, depth + 1);
  }
}

bool Learner::parse(Seen& seen, std::string_view text, int depth) {
  return with_parsed(text, [&](json::ParsedValue value) { learn(seen, value, depth); });
}

template <typename Value>
void Learner::learn(Seen& seen, Value value, int depth) {
  if (seen.declared && seen.declared->kind != Kind::String) return;
  // A few payloads that are no objects must not cost the others their columns.
  if ((depth == 0 || (keeps_objects_ && seen.form != Form::Map)) && value.is_object() != (seen.form == Form::Object)) {
    if (seen.form == Form::Object) return;
    seen = {.key = seen.key};
  }
  if (value.is_object() || value.is_array()) {
    const Form container = value.is_array() ? Form::Array : Form::Object;
    seen.widen(depth > kMaxDepth ? Form::Mixed : container);
    if (seen.form == Form::Object) learn_fields(seen, value, depth);
    if (seen.form != Form::Array) return;
    seen.parts.resize(1);
    return value.for_each_element([&](Value element) { learn(seen.parts[0], element, depth + 1); });
  }
  const Scalar scalar = value.scalar();
  if (scalar.token == Scalar::Token::Boolean) seen.widen(Form::Boolean);
  if (scalar.token == Scalar::Token::String) learn_string(seen, scalar.text, depth);
  if (scalar.token != Scalar::Token::Number) return;
  seen.widen(Form::Number);
  seen.numbers.add(scalar.text);
}

template <typename Value>
void Learner::learn_fields(Seen& seen, Value object, int depth) {
  std::size_t place = 0;
  object.for_each_member(json::KeyFilter::all(), [&](const auto& written_key, Value member) {
    const std::string_view key = written_key.text();
    // Keys mostly come in the order that they had before.
    if (place >= seen.parts.size() || seen.parts[place].key != key) {
      if (depth > 0 && seen.parts.size() >= kMaxFields && !seen.places.contains(key)) seen.widen(Form::Map);
      if (seen.form == Form::Map || !make_field(seen, key)) return;
      place = seen.places.find(key)->second;
    }
    learn(seen.parts[place++], member, depth + 1);
  });
}

void Learner::learn_string(Seen& seen, std::string_view text, int depth) {
  if (text.empty() || json::is_non_finite(text)) {
    if (!text.empty()) seen.numbers.add(text);
    seen.has_stand_in = true;
    return;
  }
  if (seen.form == Form::Null && depth > 0) seen.parts.resize(1);
  seen.add_text(text);
  if (seen.form != Form::Text || seen.parts.empty()) return;
  if (!text.starts_with('{') || !parse(seen.parts[0], text, depth)) seen.parts.clear();
}

/// False if the object neither has the field nor room for it.
bool Learner::make_field(Seen& seen, std::string_view key) {
  if (seen.places.contains(key)) return true;
  if (seen.parts.size() >= kMaxColumns || room_ == 0) {
    seen.is_cut = true;
    return false;
  }
  --room_;
  seen.add_field({.key = std::string(key)});
  return true;
}

}  // namespace dipper::formats::inference
