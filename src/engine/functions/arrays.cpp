// Functions of arrays.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/common_type.h"
#include "formats/text/printing.h"

namespace dipper::engine {
namespace {

using Cells = std::vector<Cell>;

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

auto elements(const Cell& array) {
  return std::views::iota(std::size_t{0}, array.size()) |
         std::views::transform(
             [first = array.item(0)](std::size_t index) { return Cell{first.column, first.row + index}; });
}

void add_distinct(const Cell& array, DistinctCells& seen, Cells& kept) {
  for (const Cell& element : elements(array)) {
    if (seen.add(element).second) kept.push_back(element);
  }
}

const Cells& distinct_items(Cell array, Cells& kept) {
  DistinctCells seen;
  add_distinct(array, seen, kept);
  return kept;
}

const Cells& united(Cell a, Cell b, Cells& kept) {
  DistinctCells seen;
  add_distinct(a, seen, kept);
  add_distinct(b, seen, kept);
  return kept;
}

Overload filtered_by(bool membership) {
  return {"(array a, array b) -> array", bind_with_array,
          rowwise([membership](Cell a, Cell b, Cells& kept) -> const Cells& {
            DistinctCells others;
            for (const Cell& element : elements(b)) others.add(element);
            distinct_items(a, kept);
            std::erase_if(kept, [&](const Cell& element) { return others.find(element).has_value() != membership; });
            return kept;
          })};
}

const Cells& without(Cell array, Cell unwanted, Cells& kept) {
  std::ranges::remove_copy(elements(array), std::back_inserter(kept), unwanted);
  return kept;
}

const Cells& appended(Cell array, Rest element, Cells& all) {
  std::ranges::copy(elements(array), std::back_inserter(all));
  all.push_back({element.columns.data(), element.row});
  return all;
}

std::int64_t position(Cell array, Cell wanted) {
  const auto all = elements(array);
  const auto found = std::ranges::find(all, wanted);
  return found == all.end() ? 0 : std::ranges::distance(all.begin(), found) + 1;
}

const Cells& slice(Cell array, std::int64_t start, std::int64_t length, Cells& kept) {
  if (start < 0 || length < 0 || length > static_cast<std::int64_t>(array.size()) - start) return kept;
  for (std::int64_t index = start; index < start + length; ++index) kept.push_back(array.item(index));
  return kept;
}

std::string_view joined(const formats::TimeZone& zone, Cell array, std::string_view separator,
                        std::optional<std::string_view> for_null, std::string& text) {
  check_value_size(separator.size(), array.size());
  bool is_first = true;
  for (const Cell& element : elements(array)) {
    if (element.is_null() && !for_null) continue;
    if (!std::exchange(is_first, false)) text += separator;
    if (element.is_null()) {
      text += *for_null;
    } else {
      formats::print_value(text, *element.column, element.row, zone);
    }
  }
  return utf8::is_ascii(text) ? text : text = utf8::repair(text);
}

/// Elements that `order` finds equal keep their places, without the allocation that `stable_sort` makes.
template <typename Order>
const Cells& sort_elements(const Cell& array, Cells& all, Order order) {
  std::ranges::copy(elements(array), std::back_inserter(all));
  std::ranges::sort(all, [&](const Cell& a, const Cell& b) {
    const std::weak_ordering result = order(a, b);
    return std::is_eq(result) ? a.row < b.row : std::is_lt(result);
  });
  return all;
}

const Cells& sorted(Cell array, Cells& all) { return sort_elements(array, all, std::compare_three_way()); }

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

/// A NULL struct has NULL fields.
const Cells& sorted_by(Cell array, bool descending, Rest fields, Cells& all) {
  return sort_elements(array, all, [&](const Cell& a, const Cell& b) {
    std::weak_ordering result = std::weak_ordering::equivalent;
    for (const formats::ColumnReader& column : fields.columns) {
      const std::size_t field = column.integer(fields.row);
      if (std::is_eq(result)) result = a.field(field) <=> b.field(field);
    }
    return descending ? 0 <=> result : result;
  });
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
