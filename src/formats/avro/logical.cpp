#include "formats/avro/logical.h"

#include <algorithm>

#include "formats/schema/logical_values.h"

namespace dipper::formats::avro {
namespace {

struct StandardType {
  std::string_view name;
  Form form;
  connect::LogicalType logical;
  bool hive_knows = false;
};

constexpr auto kStandardTypes = std::to_array<StandardType>({
    {"decimal", Form::Bytes, {Meaning::Decimal}, true},
    {"decimal", Form::Fixed, {Meaning::Decimal}},
    {"date", Form::Int, {Meaning::Date}, true},
    {"time-millis", Form::Int, {Meaning::Time, 1'000'000}},
    {"time-micros", Form::Long, {Meaning::Time, 1000}},
    {"timestamp-millis", Form::Long, {Meaning::Instant, 1'000'000}, true},
    {"timestamp-micros", Form::Long, {Meaning::Instant, 1000}},
    {"timestamp-nanos", Form::Long, {Meaning::Instant, 1}},
    {"local-timestamp-millis", Form::Long, {Meaning::LocalTimestamp, 1'000'000}},
    {"local-timestamp-micros", Form::Long, {Meaning::LocalTimestamp, 1000}},
    {"local-timestamp-nanos", Form::Long, {Meaning::LocalTimestamp, 1}},
});

/// Returns 0 for the precision that Connect's converters write when the source gave none.
int stated_precision(int precision) {
  constexpr int kConvertersDefault = 64;
  return precision == kConvertersDefault ? 0 : std::max(precision, 0);
}

connect::LogicalType standard_type(const Json& json, Form form, Vocabulary vocabulary) {
  const std::string name = text_member(json, "logicalType");
  const auto* known = std::ranges::find_if(kStandardTypes, [&](const StandardType& type) {
    return type.name == name && type.form == form &&
           ((vocabulary.is_foreign && !vocabulary.is_as_in_hive) || type.hive_knows);
  });
  if (known == kStandardTypes.end()) return {};
  if (known->logical.meaning != Meaning::Decimal) return known->logical;
  const int precision = integer_member(json, "precision").value_or(0);
  const int scale = integer_member(json, "scale").value_or(0);
  if (precision <= 0 || scale < 0 || scale > precision) return {};
  return {.meaning = Meaning::Decimal, .precision = stated_precision(precision), .scale = scale};
}

bool can_carry(const Node& node, const connect::LogicalType& logical) {
  const auto has = [&](std::size_t place, std::string_view name, Form form) {
    return node.members[place].name == name && node.members[place].type->form == form;
  };
  switch (logical.meaning) {
    case Meaning::Decimal:
      return node.form == Form::Bytes || node.form == Form::Fixed;
    case Meaning::VariableScaleDecimal:
      return node.members.size() == 2 && has(0, "scale", Form::Int) && has(1, "value", Form::Bytes);
    case Meaning::ZonedTimestamp:
      return node.form == Form::String;
    default:
      return logical.counts_ticks() && (node.form == Form::Int || node.form == Form::Long);
  }
}

connect::LogicalType connect_type(const Json& json, const Node& node) {
  const Json none;
  const Json* const found = find_member(json, "connect.parameters");
  const Json& parameters = found != nullptr ? *found : none;
  const int precision = integer_member(parameters, "connect.decimal.precision")
                            .value_or(stated_precision(integer_member(json, "precision").value_or(0)));
  const int scale = integer_member(parameters, "scale").value_or(integer_member(json, "scale").value_or(0));
  const std::string name = text_member(json, "connect.name");
  const auto logical = connect::LogicalType::named(name.empty() ? node.full_name : name, precision, scale);
  return can_carry(node, logical) ? logical : connect::LogicalType();
}

std::optional<Type> sized_text(const Json& json) {
  const std::string name = text_member(json, "logicalType");
  const int length = integer_member(json, "maxLength").value_or(0);
  if (name == "char" && length > 0 && length <= kMaxCharLength) return Type::sized(Kind::Char, length);
  if (name == "varchar" && length > 0 && length <= kMaxVarcharLength) return Type::sized(Kind::Varchar, length);
  return std::nullopt;
}

}  // namespace

void read_logical(const Json& json, Vocabulary vocabulary, Node& node) {
  if (vocabulary.knows_connect) node.logical = connect_type(json, node);
  if (node.logical.meaning == Meaning::None) node.logical = standard_type(json, node.form, vocabulary);
  node.column_type = node.logical.column_type();
  if (node.column_type) return;
  if (node.form == Form::String) node.column_type = sized_text(json);
  if (node.form == Form::Int && vocabulary.knows_connect) {
    node.column_type = narrow_integer(text_member(json, "connect.type"));
  }
}

}  // namespace dipper::formats::avro
