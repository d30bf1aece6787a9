// Functions of arrays.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/common_type.h"
#include "formats/text/printing.h"

namespace dipper::engine {
namespace {

using Items = Value::Items;

/// Brings an array's elements and the value or array after it to one type.
void unify(Binding& call, bool second_is_array) {
  const Type other = second_is_array ? call.type(1).element() : call.type(1);
  const Type element = meet(std::array{Typed{{}, call.type(0).element()}, Typed{{}, other}},
                            call.arguments[0].constant == Value() ? common_type : union_type);
  call.convert(0, Type::array(element));
  call.convert(1, second_is_array ? Type::array(element) : element);
}

Typed bind_with_element(Binding& call) {
  unify(call, false);
  return call.kernel(call.result.is_void() ? call.type(0) : call.result);
}

Typed bind_with_array(Binding& call) {
  unify(call, true);
  return call.kernel(call.type(0));
}

Typed bind_contains(Binding& call) {
  unify(call, false);
  return call.sql("coalesce(list_contains({}, {}), FALSE)", Kind::Boolean);
}

/// The first of each value that `keep` accepts.
template <typename Keep>
Value distinct(const Items& items, Keep keep) {
  std::set<Value> seen;
  Items kept;
  std::ranges::copy_if(items, std::back_inserter(kept),
                       [&](const Value& item) { return keep(item) && seen.insert(item).second; });
  return Value::of_items(std::move(kept));
}

Value distinct_items(const Value& array) {
  return distinct(array.items(), [](const Value& /*item*/) { return true; });
}

Value united(const Value& a, const Value& b) {
  Items both = a.items();
  std::ranges::copy(b.items(), std::back_inserter(both));
  return distinct_items(Value::of_items(std::move(both)));
}

Overload filtered_by(bool membership) {
  return {"(array a, array b) -> array", bind_with_array, rowwise([membership](const Value& a, const Value& b) {
            const std::set<Value> others(b.items().begin(), b.items().end());
            return distinct(a.items(), [&](const Value& item) { return others.contains(item) == membership; });
          })};
}

Value without(const Value& array, const Value& unwanted) {
  Items items = array.items();
  std::erase(items, unwanted);
  return Value::of_items(std::move(items));
}

Value appended(const Value& array, std::optional<Value> element) {
  Items items = array.items();
  items.push_back(std::move(element).value_or(Value()));
  return Value::of_items(std::move(items));
}

std::int64_t position(const Value& array, const Value& wanted) {
  const auto found = std::ranges::find(array.items(), wanted);
  return found == array.items().end() ? 0 : found - array.items().begin() + 1;
}

Value slice(const Value& array, std::int64_t start, std::int64_t length) {
  const Items& items = array.items();
  if (start < 0 || length < 0 || length > std::ssize(items) - start) return Value::of_items({});
  return Value::of_items({items.begin() + start, items.begin() + start + length});
}

std::string joined(const formats::TimeZone& zone, Cell array, std::string_view separator,
                   std::optional<std::string_view> for_null) {
  std::vector<std::string> parts;
  const auto [first, count] = array.column->items(array.row);
  check_value_size(separator.size(), count);
  for (std::size_t item = first; item < first + count; ++item) {
    if (!array.column->child(0).is_null(item)) {
      formats::print_value(parts.emplace_back(), array.column->child(0), item, zone);
    } else if (for_null) {
      parts.emplace_back(*for_null);
    }
  }
  return utf8::repair(join(parts, separator));
}

Value sorted(const Value& array) {
  Items items = array.items();
  std::ranges::stable_sort(items, std::less<>());
  return Value::of_items(std::move(items));
}

/// Replaces the names of the fields with whether to descend, and then their indexes.
Typed bind_sort_by(Binding& call) {
  const Type type = call.type(0);
  const std::vector<Field>& fields = type.element().fields;
  if (type.element().kind != Kind::Struct) call.refuse("takes an array of structs");
  std::vector<Typed> arguments{call.arguments[0], integer_constant(0, Kind::Boolean)};
  for (std::size_t index = 1; index < call.arguments.size(); ++index) {
    const std::string name = lower(call.known(index).text());
    if (index > 1 && index + 1 == call.arguments.size() && (name == "asc" || name == "desc")) {
      arguments[1] = integer_constant(name == "desc" ? 1 : 0, Kind::Boolean);
    } else if (const auto found = std::ranges::find(fields, name, &Field::name); found != fields.end()) {
      arguments.push_back(integer_constant(found - fields.begin()));
    } else {
      call.refuse(fmt::format("finds no field {} in {}", excerpt(name), type.element().name()));
    }
  }
  call.arguments = std::move(arguments);
  return call.kernel(type);
}

Value sorted_by(const Value& array, bool descending, Rest fields) {
  const auto key = [&](const Value& item) {
    Items parts;
    for (const formats::ColumnReader& field : fields.columns) {
      parts.push_back(item.is_null() ? item : item.items()[field.integer(fields.row)]);
    }
    return parts;
  };
  Items items = array.items();
  std::ranges::stable_sort(
      items, [&](const Value& a, const Value& b) { return descending ? key(b) < key(a) : key(a) < key(b); });
  return Value::of_items(std::move(items));
}

Overload extreme(std::string_view sql) {
  return {"(array items) -> any", [sql](Binding& call) { return call.sql(sql, call.type(0).element()); }};
}

}  // namespace

Functions array_functions() {
  return {
      {"array_contains",
       "Whether the array holds the value. False if either is NULL.",
       {{"(array items, any value) -> boolean", bind_contains}}},
      {"array_position",
       "The position of a value from 1, or 0.",
       {{"(array items, any value) -> int", bind_with_element, rowwise(position)}}},
      {"array_append",
       "With a value added at the end.",
       {{"(array items, any value) -> array", bind_with_element, rowwise(appended)}}},
      {"array_remove",
       "Without any element equal to the value.",
       {{"(array items, any value) -> array", bind_with_element, rowwise(without)}}},
      {"array_compact",
       "Without NULLs.",
       {{"(array items) -> same", native("list_filter({}, lambda x: x IS NOT NULL)")}}},
      {"array_distinct", "With only the first of each value.", {{"(array items) -> same", rowwise(distinct_items)}}},
      {"array_union",
       "The distinct elements of either array.",
       {{"(array a, array b) -> array", bind_with_array, rowwise(united)}}},
      {"array_intersect", "The distinct elements of `a` that `b` holds.", {filtered_by(true)}},
      {"array_except", "The distinct elements of `a` that `b` does not hold.", {filtered_by(false)}},
      {"array_slice",
       "`length` elements from `start`, which counts from 0. Empty if the array is too short.",
       {{"(array items, int start, int length) -> same", rowwise(slice)}}},
      {"array_min", "The least element that is not NULL.", {extreme("list_min({})")}},
      {"array_max", "The greatest element that is not NULL.", {extreme("list_max({})")}},
      {"array_join",
       "The elements as one text. NULLs are left out, unless a text is given for them.",
       {{"(zone, array items, string separator, string for_null = NULL) -> string", rowwise(joined)}}},
      {"sort_array", "In ascending order, with NULLs first.", {{"(array items) -> same", rowwise(sorted)}}},
      {"sort_array_by",
       "Structs in the order of some fields. The last argument may be `ASC` or `DESC`.",
       {{"(array items, text field, text more...) -> same", bind_sort_by, rowwise(sorted_by)}}},
  };
}

}  // namespace dipper::engine
