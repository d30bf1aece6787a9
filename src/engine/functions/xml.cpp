// XPath 1.0 over XML text. Nothing outside the text is read: the parser ignores document types and their entities.
#include <fmt/format.h>
#include <pugixml.hpp>

#include "common/error.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/convert_value.h"

namespace dipper::engine {
namespace {

using std::string_view;

struct XPath {
  explicit XPath(string_view text) try : query(std::string(text).c_str()) {
  } catch (const pugi::xpath_exception& error) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the XPath {} is not valid: {}", excerpt(text), error.what()));
  }

  pugi::xpath_query query;
};

using Evaluate = Value (*)(const pugi::xpath_query&, const pugi::xml_document&, const Type&);

Function xpath(string_view names, string_view summary, string_view signature, Evaluate evaluate) {
  const auto run = [evaluate](string_view xml, const XPath& path, const Type& type) {
    if (xml.empty()) return type.is_nested() ? Value::of_items({}) : Value();
    pugi::xml_document document;
    const auto parsed =
        document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_ws_pcdata, pugi::encoding_utf8);
    if (!parsed) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("{} is not XML: {}", excerpt(xml), parsed.description()));
    }
    return evaluate(path.query, document, type);
  };
  return {names, summary, {{signature, rowwise(run)}}};
}

Value node_values(const pugi::xpath_query& query, const pugi::xml_document& document, const Type& /*type*/) {
  if (query.return_type() != pugi::xpath_type_node_set) {
    throw Error(ErrorCode::InvalidArgument, "the path of xpath must select nodes",
                Hint{"use xpath_string or xpath_double"});
  }
  pugi::xpath_node_set nodes = query.evaluate_node_set(document);
  nodes.sort();
  Value::Items values;
  for (const pugi::xpath_node& node : nodes) {
    if (!node.attribute().empty()) values.push_back(Value::of_text(utf8::repair(node.attribute().value())));
    if (node.node().type() > pugi::node_element) values.push_back(Value::of_text(utf8::repair(node.node().value())));
  }
  return Value::of_items(std::move(values));
}

Value number(const pugi::xpath_query& query, const pugi::xml_document& document, const Type& type) {
  const double value = query.evaluate_number(document);
  return type.is_floating() ? Value::of_real(value) : Value::of_integer(truncate_real(value, type).value_or(0));
}

}  // namespace

Functions xml_functions() {
  return {
      xpath("xpath", "The values of the text and attribute nodes that a path selects.",
            "(string xml, string path) -> array<string>", node_values),
      xpath("xpath_string", "A path's result as text.", "(string xml, string path) -> string",
            [](const auto& query, const auto& document, const Type& /*type*/) {
              return Value::of_text(utf8::repair(query.evaluate_string(document)));
            }),
      xpath("xpath_boolean", "Whether a path finds something, or its test holds.",
            "(string xml, string path) -> boolean",
            [](const auto& query, const auto& document, const Type& /*type*/) {
              return Value::of_integer(query.evaluate_boolean(document) ? 1 : 0);
            }),
      xpath("xpath_double xpath_number", "A path's result as a number, or NaN.", "(string xml, string path) -> double",
            number),
      xpath("xpath_float", "The same as a FLOAT.", "(string xml, string path) -> float", number),
      xpath("xpath_long", "A path's result as an integer, or 0.", "(string xml, string path) -> bigint", number),
      xpath("xpath_int", "The same as an INT.", "(string xml, string path) -> int", number),
      xpath("xpath_short", "The same as a SMALLINT.", "(string xml, string path) -> smallint", number),
  };
}

}  // namespace dipper::engine
