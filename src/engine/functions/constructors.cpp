// Makes nested values, and reaches into them.
#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/strings/text.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/common_type.h"

namespace dipper::engine {
namespace {

Type or_string(Type type) { return type.is_void() ? Kind::String : std::move(type); }

/// The values of the operands, if all are known.
std::optional<Value> known_items(const std::vector<Typed>& operands) {
  Value::Items items;
  for (const Typed& operand : operands) {
    if (!operand.constant) return std::nullopt;
    items.push_back(*operand.constant);
  }
  return Value::of_items(std::move(items));
}

Typed bind_array(Binding& call) {
  const Type type = Type::array(or_string(meet(call.arguments)));
  convert_all(call.arguments, type.element(), call.dialect);
  Typed array = native_cast({fmt::format("[{}]", sql_list(call.arguments))}, type);
  array.constant = known_items(call.arguments);
  return array;
}

Typed pack(const std::vector<Typed>& parts, Type type) {
  std::vector<std::string> fields;
  for (const Typed& part : parts) fields.push_back(fmt::format("f{} := {}", fields.size(), part.sql));
  return {fmt::format("struct_pack({})", join(fields, ", ")), std::move(type), known_items(parts)};
}

Typed bind_struct(Binding& call) {
  std::vector<Field> fields;
  for (const Typed& part : call.arguments) fields.push_back({fmt::format("col{}", fields.size() + 1), part.type});
  return pack(call.arguments, Type::structure(std::move(fields)));
}

Typed bind_named_struct(Binding& call) {
  if (call.arguments.size() % 2 != 0) call.refuse("takes pairs of a name and a value");
  std::vector<Field> fields;
  std::vector<Typed> parts;
  for (std::size_t index = 0; index < call.arguments.size(); index += 2) {
    if (!call.type(index).is_text()) call.refuse(fmt::format("takes a name as argument {}", index + 1));
    std::string name = lower(call.known(index).text());
    if (name.empty() || std::ranges::count(fields, name, &Field::name) > 0) {
      call.refuse("needs a different name for each field");
    }
    fields.push_back({std::move(name), call.type(index + 1)});
    parts.push_back(call.arguments[index + 1]);
  }
  return pack(parts, Type::structure(std::move(fields)));
}

Typed bind_map(Binding& call) {
  if (call.arguments.size() % 2 != 0) call.refuse("takes pairs of a key and a value");
  std::vector<Type> types;
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<Typed> parts;
    for (std::size_t index = side; index < call.arguments.size(); index += 2) parts.push_back({{}, call.type(index)});
    types.push_back(or_string(meet(parts)));
    for (std::size_t index = side; index < call.arguments.size(); index += 2) call.convert(index, types.back());
  }
  if (types[0].is_nested()) call.refuse("takes only primitive keys");
  return call.kernel(Type::map(types[0], types[1]));
}

/// A repeated key keeps its first place and its last value.
void make_map(Rest parts, Slot result, std::vector<std::pair<Cell, Cell>>& entries) {
  DistinctCells keys;
  for (std::size_t index = 0; index < parts.columns.size(); index += 2) {
    const Cell key{&parts.columns[index], parts.row};
    const Cell value{&parts.columns[index + 1], parts.row};
    if (key.is_null()) {
      throw Error(ErrorCode::InvalidArgument, "a map's key cannot be NULL", Hint{"give it a value with coalesce"});
    }
    const auto [place, is_new] = keys.add(key);
    (is_new ? entries.emplace_back() : entries[place]) = {key, value};
  }
  std::size_t item = result.column->set_items(result.row, entries.size());
  for (const auto& [key, value] : entries) {
    result.column->child(0).set_cell(item, *key.column, key.row);
    result.column->child(1).set_cell(item++, *value.column, value.row);
  }
}

Typed bind_union(Binding& call) {
  std::vector<Type> alternatives;
  for (const Typed& alternative : std::span(call.arguments).subspan(1)) alternatives.push_back(alternative.type);
  if (alternatives.size() > INT8_MAX) call.refuse("takes at most 127 alternatives");
  return call.kernel(Type::union_of(alternatives));
}

Value make_union(std::int64_t tag, Rest alternatives) {
  if (tag < 0 || tag >= std::ssize(alternatives.columns)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("create_union has no alternative {}", tag),
                Hint{"tags count from 0"});
  }
  Value::Items parts(alternatives.columns.size() + 1);
  parts[0] = Value::of_integer(tag);
  parts[tag + 1] = alternatives.columns[tag].value(alternatives.row);
  return Value::of_items(std::move(parts));
}

Typed bind_alternatives(Binding& call) {
  std::vector<Field> fields;
  for (const Field& alternative : call.type(0).fields) {
    fields.push_back({fmt::format("tag_{}", fields.size()), alternative.type});
  }
  return fields.empty() ? call.arguments[0] : call.kernel(Type::structure(std::move(fields)));
}

Typed bind_alternative(Binding& call) {
  const std::int64_t tag = call.known(1).integer();
  if (tag < 0 || tag >= std::ssize(call.type(0).fields)) {
    call.refuse(fmt::format("finds no tag {} in {}", tag, call.type(0).name()));
  }
  const std::string sql = fmt::format("struct_extract({}, 'f{}')", call.arguments[0].sql, tag + 1);
  return with_stated_type({sql, call.type(0).fields[tag].type});
}

Typed bind_element(Binding& call) {
  // DuckDB counts from 1, and from the end if the index is negative.
  call.arguments[1] = call_kernel("$position", {call.arguments[1]}, Kind::BigInt);
  return with_stated_type(call.sql("list_extract({}, {})", call.type(0).element()));
}

Typed bind_entry(Binding& call) {
  const auto both = comparison_type(call.type(0).key(), call.type(1));
  if (!both) call.refuse(fmt::format("cannot look up {} in {}", call.type(1).name(), call.type(0).name()));
  if (call.type(0).key().is_numeric() && call.type(1).is_numeric()) {
    call.convert(0, Type::map(*both, call.type(0).value()));
  }
  call.convert(1, call.type(0).key());
  return call.sql("map_extract_value({}, {})", call.type(0).value());
}

Function map_side(std::string_view name, std::string_view summary, std::string_view sql, std::size_t side) {
  return {name, summary, {{"(map entries) -> array", [=](Binding& call) {
                             return call.sql(sql, Type::array(call.type(0).fields[side].type));
                           }}}};
}

}  // namespace

Functions constructor_functions() {
  return {
      {"array", "An array of the arguments.", {{"(any elements...) -> array", bind_array}}},
      {"map",
       "A map from pairs of a key and a value.",
       {{"(any keys_and_values...) -> map", bind_map, rowwise(make_map)}}},
      {"struct",
       "A struct whose fields are `col1`, `col2` and so on.",
       {{"(any a, any more...) -> struct", bind_struct}}},
      {"named_struct",
       "A struct from pairs of a constant name and a value.",
       {{"(text name, any value, any more...) -> struct", bind_named_struct}}},
      {"create_union",
       "A union that holds the alternative with that tag, from 0.",
       {{"(int tag, any a, any more...) -> uniontype", bind_union, rowwise(make_union)}}},
      {"extract_union",
       "A union as a struct with the fields `tag_0`, `tag_1` and so on, or one alternative.",
       {{"(uniontype value) -> struct", bind_alternatives,
         rowwise([](const Value& value) { return Value::of_items({value.items().begin() + 1, value.items().end()}); })},
        {"(uniontype value, int tag) -> any", bind_alternative}}},
      {"index",
       "`a[i]`, counting from 0, and `m[key]`. NULL if there is no such item.",
       {{"(array items, int i) -> any", bind_element}, {"(map entries, primitive key) -> any", bind_entry}}},
      {"size",
       "The number of elements or entries, or -1 for NULL.",
       {{"(array items) -> int", native("coalesce(CAST(len({}) AS int), -1)")},
        {"(map entries) -> int", native("coalesce(CAST(cardinality({}) AS int), -1)")}}},
      map_side("map_keys", "A map's keys. NULL gives an empty array.", "coalesce(map_keys({}), [])", 0),
      map_side("map_values", "A map's values. NULL gives an empty array.", "coalesce(map_values({}), [])", 1),
      {"$position", "", {infallible({"(int index) -> bigint", rowwise([](std::int64_t index) {
                                       return only_if(index >= 0, std::min<std::int64_t>(index, INT32_MAX) + 1);
                                     })})}},
  };
}

}  // namespace dipper::engine
