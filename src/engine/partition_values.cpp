#include "engine/partition_values.h"

#include "common/strings/text.h"
#include "engine/typing/convert_value.h"
#include "formats/text/printing.h"
#include "lake/partition_name.h"

namespace dipper::engine {

std::optional<Value> parse_key(std::string_view text, const Type& type) {
  if (text.empty() || text == lake::kDefaultPartition) {
    return type.kind == Kind::String ? Value::of_text(std::string(lake::kDefaultPartition)) : Value();
  }
  // A cast would take any text for a BOOLEAN, and drop an integer's fraction.
  if (type.kind == Kind::Boolean && !equals_ignoring_case(text, "true") && !equals_ignoring_case(text, "false")) {
    return {};
  }
  if (type.is_integer() && text.find('.') != std::string_view::npos) return {};
  try {
    Value value = convert_value(Value::of_text(std::string(text)), Kind::String, type, {});
    return value.is_null() ? std::nullopt : std::optional(std::move(value));
  } catch (const Error&) {
    return std::nullopt;  // It overflows.
  }
}

std::string key_text(const Value& value, const Type& type) {
  if (value.is_null()) return {};
  if (type.kind == Kind::Boolean) return value.integer() != 0 ? "true" : "false";
  const std::string text = formats::scalar_text(value, type, {});
  return type.kind == Kind::Decimal && type.scale > 0 ? std::string(trim_end(trim_end(text, "0"), ".")) : text;
}

std::vector<Value> key_values(std::string_view name, const std::vector<Field>& keys) {
  std::vector<Value> values;
  for (const std::string& text : lake::partition_values(name)) {
    values.push_back(parse_key(text, keys.at(values.size()).type).value_or(Value()));
  }
  return values;
}

std::string partition_name(const std::vector<Value>& values, const std::vector<Field>& keys) {
  std::vector<std::string> texts;
  for (const Value& value : values) texts.push_back(key_text(value, keys[texts.size()].type));
  return lake::partition_name(keys, texts);
}

std::optional<catalog::KeyTest> key_test(std::size_t key, const Type& type, catalog::KeyTest::Operator op,
                                         const Value& value) {
  using Order = catalog::KeyTest::Order;
  if (!type.is_integer() && type.kind != Kind::String && type.kind != Kind::Date) return std::nullopt;
  catalog::KeyTest test{.op = op, .key = key, .value = key_text(value, type)};
  if (type.kind != Kind::String) test.order = type.is_integer() ? Order::Integer : Order::Date;
  return test.value.empty() ? std::nullopt : std::optional(std::move(test));
}

}  // namespace dipper::engine
