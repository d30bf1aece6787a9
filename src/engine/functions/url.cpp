// Parts of URLs, as java.net.URL sees them.
#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "engine/functions/call.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

using std::string_view;
using Part = std::optional<string_view>;

/// Cuts `text` at the first `mark`, and returns what followed it.
Part cut_after(string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  return at == string_view::npos ? Part() : std::exchange(text, text.substr(0, at)).substr(at + 1);
}

Part authority_part(string_view authority, string_view name) {
  const std::size_t at = authority.rfind('@');
  const string_view address = authority.substr(at + 1);
  const std::size_t colon = address.find(':', address.starts_with('[') ? address.find(']') : 0);
  if (colon != string_view::npos && !std::ranges::all_of(address.substr(colon + 1), is_digit)) return std::nullopt;
  if (name == "USERINFO") return only_if(at != string_view::npos, authority.substr(0, at));
  return name == "HOST" ? address.substr(0, colon) : authority;
}

Part url_part(string_view url, string_view name) {
  constexpr auto kProtocols = std::to_array<string_view>({"http", "https", "ftp", "file", "jar", "mailto"});
  string_view scheme = trim(url);
  string_view rest = cut_after(scheme, ':').value_or("");
  const auto* protocol =
      std::ranges::find_if(kProtocols, [&](string_view known) { return equals_ignoring_case(known, scheme); });
  if (protocol == kProtocols.end() || rest.empty()) return std::nullopt;

  const Part fragment = cut_after(rest, '#');
  string_view authority;
  if (rest.starts_with("//")) {
    authority = rest.substr(2, rest.find_first_of("/?", 2) - 2);
    rest.remove_prefix(2 + authority.size());
  }
  if (!authority_part(authority, "HOST")) return std::nullopt;
  if (name == "HOST" || name == "USERINFO" || name == "AUTHORITY") return authority_part(authority, name);
  if (name == "PROTOCOL") return *protocol;
  if (name == "REF") return fragment;
  if (name == "FILE") return rest;
  const Part query = cut_after(rest, '?');
  if (name == "QUERY") return query;
  return only_if(name == "PATH", rest);
}

Part query_value(string_view url, string_view name, string_view key) {
  const Part query = name == "QUERY" ? url_part(url, name) : std::nullopt;
  for (Part rest = query; rest;) {
    string_view parameter = *rest;
    rest = cut_after(parameter, '&');
    if (const Part value = cut_after(parameter, '='); value && parameter == key) return value;
  }
  return std::nullopt;
}

void url_tuple(std::optional<string_view> url, Rest names, Slot result) {
  const std::size_t row = result.column->set_items(result.row, 1);
  for (std::size_t index = 0; index < names.columns.size(); ++index) {
    const formats::ColumnReader& column = names.columns[index];
    string_view name = column.is_null(names.row) ? "" : column.text(names.row);
    const Part key = cut_after(name, ':');
    const Part part = key ? query_value(url.value_or(""), name, *key) : url_part(url.value_or(""), name);
    formats::ColumnWriter& field = result.column->child(0).child(index);
    part ? field.set_text(row, *part) : field.set_null(row);
  }
}

}  // namespace

Functions url_functions() {
  return {
      {"parse_url",
       "A URL's `PROTOCOL`, `HOST`, `PATH`, `QUERY`, `REF`, `FILE`, `AUTHORITY` or `USERINFO`, or one key of its "
       "query.",
       {infallible({"(string url, string part) -> string", slicing(url_part)}),
        infallible({"(string url, string part, string key) -> string", slicing(query_value)})}},
      {"parse_url_tuple",
       "A table function: one row with a column for each part. `QUERY:k` is one key.",
       {{"(string url, string part, string more...) -> rows", bind_text_tuple, rowwise(url_tuple)}},
       Function::Use::Table},
  };
}

}  // namespace dipper::engine
