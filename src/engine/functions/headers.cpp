// Functions of a record's headers.
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "scan/table.h"

namespace dipper::engine {
namespace {

Typed bind_header(Binding& call) {
  if (call.type(0) != scan::metadata_columns()[static_cast<std::size_t>(scan::Metadata::Headers)].type) {
    call.refuse("takes `__headers` as its first argument");
  }
  return call.kernel(Kind::Binary);
}

std::optional<std::string_view> last_header(Cell headers, std::string_view name) {
  const formats::ColumnReader& entries = headers.column->child(0);
  const auto [first, count] = headers.column->items(headers.row);
  for (std::size_t item = first + count; item-- > first;) {
    if (entries.child(0).is_null(item) || entries.child(0).text(item) != name) continue;
    return entries.child(1).is_null(item) ? std::nullopt : std::optional(entries.child(1).text(item));
  }
  return std::nullopt;
}

}  // namespace

Functions header_functions() {
  return {{"kafka_header",
           "The value of the last of a record's `__headers` that has the name, or NULL. It compares with a string.",
           {{"(array headers, string name) -> binary", bind_header, rowwise(last_header)}}}};
}

}  // namespace dipper::engine
