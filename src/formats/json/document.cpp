#include "formats/json/document.h"

#include <fmt/format.h>

#include "common/strings/text.h"

namespace dipper::formats::json {
namespace {

std::string_view explain(simdjson::error_code code) {
  switch (code) {
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8";
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a raw control character";
    case simdjson::STRING_ERROR:
      return "a string holds a wrong escape";
    case simdjson::EMPTY:
      return "it is empty";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "it does not end with its closing bracket";
    default:
      return "a comma, colon, quote or bracket is missing or out of place";
  }
}

}  // namespace

Malformed not_json(std::string_view reason) {
  return Malformed{fmt::format("the value is not valid JSON: {}", reason)};
}

Malformed not_json(simdjson::error_code code) { return not_json(explain(code)); }

Scalar bare_scalar(std::string_view text) {
  if (text == "null") return {Scalar::Token::Null, text};
  if (text == "true" || text == "false") return {Scalar::Token::Boolean, text};
  if (!text.empty() && number_size(text) == text.size()) return {Scalar::Token::Number, text};
  throw not_json(fmt::format("{} is not a value", excerpt(text)));
}

Scalar ParsedValue::scalar() {
  if (checked(value_.type()) == ondemand::json_type::string) {
    return {Scalar::Token::String, checked(value_.get_string(true))};
  }
  return bare_scalar(trim_end(value_.raw_json_token()));
}

}  // namespace dipper::formats::json
