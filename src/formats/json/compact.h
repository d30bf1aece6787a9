#pragma once

#include <fmt/format.h>

#include <string>

#include "formats/json/token_index.h"
#include "formats/text/printing.h"

namespace dipper::formats::json {

/// Appends a ParsedValue or a TokenIndex::Value without spaces. Numbers keep their spelling. Throws Malformed.
template <typename Value>
void print_compact(Value value, std::string& out, int depth = 0) {
  constexpr int kMaxDepth = 1000;
  if (depth > kMaxDepth) throw not_json(fmt::format("it is nested more than {} deep", kMaxDepth));
  const std::size_t first = out.size() + 1;
  if (value.is_object()) {
    out += '{';
    value.for_each_member(KeyFilter::all(), [&](const auto& key, Value member) {
      if (out.size() > first) out += ',';
      print_json_string(out, key.text());
      print_compact(member, out += ':', depth + 1);
    });
    out += '}';
  } else if (value.is_array()) {
    out += '[';
    value.for_each_element([&](Value element) {
      if (out.size() > first) out += ',';
      print_compact(element, out, depth + 1);
    });
    out += ']';
  } else if (const Scalar scalar = value.scalar(); scalar.token == Scalar::Token::String) {
    print_json_string(out, scalar.text);
  } else {
    out += scalar.text;
  }
}

}  // namespace dipper::formats::json
