#include "formats/avro/types.h"

#include <algorithm>

#include "common/error.h"
#include "formats/schema/fields.h"
#include "formats/schema/logical_values.h"

namespace dipper::formats::avro {
namespace {

/// Without the parameters or parts of the type. A union has none.
Kind kind_of(const Node& node) {
  constexpr std::array kByForm{Kind::Void,   Kind::Boolean, Kind::Int,    Kind::BigInt, Kind::Float,
                               Kind::Double, Kind::Binary,  Kind::String, Kind::Struct, Kind::String,
                               Kind::Binary, Kind::Array,   Kind::Map,    Kind::Union};
  if (node.column_type) return node.column_type->kind;
  return node.form == Form::Record && node.members.empty() ? Kind::Boolean
                                                           : kByForm.at(static_cast<std::size_t>(node.form));
}

class TypeMaker {
 public:
  /// A record inside itself has no type of finite size. After `repeats` such records on a path, the next is JSON text.
  explicit TypeMaker(int repeats) : repeats_left_(repeats) {}

  std::vector<Field> fields(const Node& record, int depth) {
    const int repeat = is_open(record) ? 1 : 0;
    repeats_left_ -= repeat;
    open_.push_back(&record);
    std::vector<Field> made;
    for (const Member& member : record.members) made.push_back({member.name, type(*member.type, depth + 1)});
    open_.pop_back();
    repeats_left_ += repeat;
    return made;
  }

  Type type(const Node& node, int depth) {
    budget_.spend(depth);
    if (node.column_type) return *node.column_type;
    switch (const Kind kind = kind_of(node)) {
      case Kind::Struct:
        return repeats_left_ == 0 && is_open(node) ? Kind::String : record_type(fields(node, depth));
      case Kind::Array:
        return Type::array(type(*node.parts[0], depth + 1));
      case Kind::Map:
        return Type::map(Kind::String, type(*node.parts[0], depth + 1));
      case Kind::Union:
        return union_type(node, depth);
      default:
        return kind;
    }
  }

 private:
  Type union_type(const Node& node, int depth) {
    const std::vector<const Node*> branches = alternatives_of(node);
    if (branches.empty()) return Kind::Void;
    if (branches.size() == 1 && node.parts.size() == 2) return type(*branches[0], depth);
    // A tag is a TINYINT.
    if (branches.size() > INT8_MAX) {
      throw Error(ErrorCode::LimitExceeded, "the schema has a union of more than 127 types");
    }
    std::vector<Type> types;
    for (const Node* branch : branches) types.push_back(type(*branch, depth + 1));
    return Type::union_of(types);
  }

  [[nodiscard]] bool is_open(const Node& record) const { return std::ranges::count(open_, &record) > 0; }

  int repeats_left_;
  std::vector<const Node*> open_;
  TypeBudget budget_;
};

bool converts(const Node& node, const Type& type) {
  const Meaning meaning = node.logical.meaning;
  if (meaning == Meaning::Decimal) return type.is_exact() || type.is_text() || type.kind == Kind::Binary;
  if (meaning == Meaning::VariableScaleDecimal) return type.is_exact() || type.kind == Kind::Struct;
  if (node.logical.counts_ticks()) return type.is_integer() || has_ticks(type, node.logical);
  if (node.form == Form::Int || node.form == Form::Long) return type.is_exact();
  if (node.form == Form::Float || node.form == Form::Double) return type.is_numeric();
  if (node.form == Form::Bytes || node.form == Form::Fixed || node.form == Form::Enum) return type.is_text();
  return node.form == Form::String && !type.is_nested() && type.kind != Kind::Binary;
}

std::vector<Field> unrolled_columns(const Node& root, int repeats) {
  TypeMaker maker(repeats);
  if (!is_row(root)) return {{"value", maker.type(root, 0)}};
  std::vector<Field> columns;
  for (const Node* record : alternatives_of(root)) merge_fields(columns, as_columns(maker.fields(*record, 0)));
  return columns;
}

}  // namespace

std::vector<const Node*> alternatives_of(const Node& node) {
  std::vector<const Node*> alternatives = node.form == Form::Union ? node.parts : std::vector{&node};
  std::erase_if(alternatives, [](const Node* part) { return part->form == Form::Null; });
  return alternatives;
}

bool is_row(const Node& root) {
  const std::vector<const Node*> types = alternatives_of(root);
  return !types.empty() && std::ranges::all_of(types, [](const Node* type) { return type->form == Form::Record; });
}

std::vector<Field> columns_of(const Node& root) {
  constexpr int kRepeats = 3;
  try {
    return unrolled_columns(root, kRepeats);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::LimitExceeded) throw;
    return unrolled_columns(root, 0);
  }
}

std::vector<Field> columns_as_declared(const Node& root, const std::vector<Field>& declared, const SchemaSource& source,
                                       Vocabulary plainer) {
  std::vector<Field> found = columns_of(root);
  if (declared.empty() || declared == found) return found;
  const Tree plain = parse_tree(source, plainer);
  for (const Field& hives : columns_of(*plain.root)) {
    const auto own = std::ranges::find(found, hives.name, &Field::name);
    if (own != found.end() && *own != hives && std::ranges::count(declared, hives) > 0) *own = hives;
  }
  return found;
}

Fit fit(const Node& node, const Type& type) {
  const Kind kind = kind_of(node);
  if (kind == type.kind || (Type(kind).is_text() && type.is_text())) return Fit::Natural;
  return converts(node, type) ? Fit::Converted : Fit::None;
}

}  // namespace dipper::formats::avro
