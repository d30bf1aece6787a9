// Functions that read JSON text.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "formats/json/json_format.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"
#include "hiveql/parser.h"

namespace dipper::engine {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;
using std::string_view;

/// The result lives until the thread parses again.
std::optional<element> parse(string_view text) {
  thread_local simdjson::dom::parser parser = [] {
    simdjson::dom::parser made;
    made.number_as_string(true);
    return made;
  }();
  element root;
  return parser.parse(text.data(), text.size()).get(root) == simdjson::SUCCESS ? std::optional(root) : std::nullopt;
}

/// Prints compact JSON, with fractions as Java prints a double.
void print(const element& value, std::string& out) {
  const std::size_t first = out.size() + 1;
  if (value.is_object()) {
    out += '{';
    for (const auto [key, member] : simdjson::dom::object(value)) {
      if (out.size() > first) out += ',';
      formats::print_json_string(out, key);
      out += ':';
      print(member, out);
    }
    out += '}';
  } else if (value.is_array()) {
    out += '[';
    for (const element item : simdjson::dom::array(value)) {
      if (out.size() > first) out += ',';
      print(item, out);
    }
    out += ']';
  } else if (value.is_string()) {
    formats::print_json_string(out, value.get_string().value_unsafe());
  } else {
    out += value.type() == element_type::DOUBLE ? formats::double_text(value.get_double().value_unsafe())
                                                : simdjson::minify(value);
  }
}

std::optional<std::string> text_of(const element& value) {
  if (value.is_null()) return std::nullopt;
  if (value.is_string()) return std::string(value.get_string().value_unsafe());
  std::string text;
  print(value, text);
  return text;
}

/// Of two members with one key, the later.
std::optional<element> member(const element& object, string_view wanted) {
  std::optional<element> found;
  if (!object.is_object()) return found;
  for (const auto [key, value] : simdjson::dom::object(object)) {
    if (key == wanted) found = value;
  }
  return found;
}

/// A path such as `$.a[0].b` or `$.a[*]`. One that is not valid finds nothing.
class Path {
 public:
  explicit Path(string_view text) : valid_(text.starts_with('$')) {
    if (!valid_) return;
    const std::vector<string_view> parts = split(text.substr(1), '.');
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const std::size_t bracket = std::min(parts[index].find('['), parts[index].size());
      Step& step = steps_.emplace_back(std::string(parts[index].substr(0, bracket)));
      valid_ = valid_ && (index == 0 ? step.key.empty() : !parts[index].empty()) &&
               read_indexes(parts[index].substr(bracket), step);
    }
  }

  [[nodiscard]] std::optional<std::string> find(string_view json) const {
    const auto root = valid_ ? parse(json) : std::nullopt;
    if (!root || !(root->is_object() || root->is_array())) return std::nullopt;
    Found found{{*root}};
    for (const Step& step : steps_) {
      if (!step.key.empty()) found = take_key(found, step.key, &step == &steps_[1] && steps_[0].indexes.empty());
      if (!step.indexes.empty()) found = take_indexes(found, step.indexes);
      if (found.values.empty()) return std::nullopt;
    }
    if (!found.is_list) return text_of(found.values[0]);
    std::string text;
    for (const element& value : found.values) print(value, text += text.empty() ? '[' : ',');
    return text + ']';
  }

 private:
  /// An index, or empty for `*`.
  using Index = std::optional<std::size_t>;
  struct Step {
    std::string key;
    std::vector<Index> indexes;
  };
  /// One value of the document, or a list gathered from several.
  struct Found {
    std::vector<element> values;
    bool is_list = false;
  };

  static bool read_indexes(string_view text, Step& step) {
    for (std::size_t end = 0; text.starts_with('[') && (end = text.find(']')) != string_view::npos;
         text.remove_prefix(end + 1)) {
      const string_view inside = text.substr(1, end - 1);
      if (!step.indexes.emplace_back(parse_number<std::size_t>(inside)) && inside != "*") return false;
    }
    return text.empty();
  }

  static void append_flat(const element& value, std::vector<element>& values) {
    if (!value.is_array()) return values.push_back(value);
    for (const element item : simdjson::dom::array(value)) values.push_back(item);
  }

  static std::vector<element> items_of(const Found& found) {
    if (found.is_list) return found.values;
    std::vector<element> items;
    if (found.values[0].is_array()) append_flat(found.values[0], items);
    return items;
  }

  /// A key of an array, unless that is the whole document, gathers the key from each of its objects.
  static Found take_key(const Found& from, string_view key, bool at_root) {
    if (at_root || (!from.is_list && !from.values[0].is_array())) {
      const auto value = member(from.values[0], key);
      return value ? Found{{*value}} : Found{};
    }
    Found found{.is_list = true};
    for (const element& item : items_of(from)) {
      if (const auto value = member(item, key); value && !value->is_null()) append_flat(*value, found.values);
    }
    return found;
  }

  static Found take_indexes(Found found, const std::vector<Index>& indexes) {
    if (found.values.empty()) return found;
    std::vector<Found> current{std::move(found)};
    for (const Index& index : indexes) {
      std::vector<Found> next;
      for (const Found& each : current) {
        const std::vector<element> items = items_of(each);
        for (std::size_t at = 0; at < items.size(); ++at) {
          if (index.value_or(at) == at) next.push_back({{items[at]}});
        }
      }
      current = std::move(next);
    }
    Found result{.is_list = current.size() > 1};
    for (const Found& each : current) result.values.push_back(each.values[0]);
    return result;
  }

  bool valid_;
  std::vector<Step> steps_;
};

Value json_tuple(std::optional<string_view> json, Rest keys) {
  const auto root = json ? parse(*json) : std::nullopt;
  Value::Items columns;
  for (const formats::ColumnReader& key : keys.columns) {
    const auto value = root && !key.is_null(keys.row) ? member(*root, key.text(keys.row)) : std::nullopt;
    auto text = value ? text_of(*value) : std::nullopt;
    columns.push_back(text ? Value::of_text(std::move(*text)) : Value());
  }
  return Value::of_items({Value::of_items(std::move(columns))});
}

Typed bind_json_read(Binding& call) {
  try {
    const Type type = hiveql::parse_type(call.known(1).text());
    formats::json::check_types({{"v", type}});
    return call.kernel(type);
  } catch (const Error& error) {
    throw error.within("in the type for json_read");
  }
}

/// Reads each text as the only column of a JSON table.
void json_read(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
  const formats::json::Options options({});
  const auto decoder = formats::json::make_decoder({{"v", result.type()}}, options);
  const std::array targets{&result};
  std::vector<formats::Fault> faults;
  Buffer record;
  for (std::size_t row = 0; row < rows; ++row) {
    const string_view text = arguments[0].is_null(row) ? "" : trim(arguments[0].text(row));
    record.assign(fmt::format(R"({{"v":{}}})", text.empty() ? "null" : text));
    decoder->decode(record.view(), targets, row, faults);
    if (faults.empty()) continue;
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("json_read cannot read {}: {}", excerpt(text), faults[0].reason),
                Hint{"get_json_object gives NULL for such text"});
  }
}

}  // namespace

Functions json_functions() {
  return {
      {"get_json_object",
       "What a path such as `$.a[0].b` or `$.a[*]` finds, or NULL.",
       {{"(string json, string path) -> string",
         rowwise([](string_view json, const Path& path) { return path.find(json); })}}},
      {"json_read",
       "JSON as a value of a type, such as `'struct<a:int>'`.",
       {{"(string json, text type) -> any", bind_json_read, json_read}}},
      {"json_tuple",
       "A table function: one row with a column for each key of an object.",
       {{"(string json, string key, string more...) -> rows", bind_text_tuple, rowwise(json_tuple)}},
       Function::Use::Table},
  };
}

}  // namespace dipper::engine
