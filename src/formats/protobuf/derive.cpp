// Makes a Protobuf schema from a table's columns.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "formats/format.h"
#include "formats/protobuf/protobuf.h"

namespace dipper::formats::protobuf {
namespace {

class SchemaMaker {
 public:
  std::string file(const std::vector<Field>& columns) {
    const std::string row = message("Row", columns, "");
    return fmt::format("syntax = \"proto3\";\n{}\n{}",
                       has_times_ ? "import \"google/protobuf/timestamp.proto\";\n" : "", row);
  }

 private:
  std::string message(const std::string& name, const std::vector<Field>& fields, const std::string& indent) {
    std::string lines;
    std::string nested;
    int number = 0;
    for (const Field& field : fields) {
      const auto legal = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
      if (field.name.empty() || is_digit(field.name[0]) || !std::ranges::all_of(field.name, legal)) {
        throw refusal(field, "its name");
      }
      const Type& type = field.type;
      const Type& inner = type.kind == Kind::Array || type.kind == Kind::Map ? type.fields.back().type : type;
      if (inner.kind == Kind::Array || inner.kind == Kind::Map) {
        throw refusal(field, "a list or map directly inside another");
      }
      if (type.kind == Kind::Map && !type.key().is_text() && !type.key().is_integer()) {
        throw refusal(field, "its keys' type");
      }

      std::string spelling = inner.kind == Kind::Struct ? fmt::format("Struct{}", ++structs_) : scalar(inner);
      if (inner.kind == Kind::Struct) nested += message(spelling, inner.fields, indent + "  ");
      if (type.kind == Kind::Map) {
        spelling = fmt::format("map<{}, {}>", scalar(type.key()), spelling);
      } else if (type.kind != Kind::Struct && type.kind != Kind::Timestamp && type.kind != Kind::Instant) {
        spelling.insert(0, type.kind == Kind::Array ? "repeated " : "optional ");
      }
      lines += fmt::format("{}  {} {} = {};\n", indent, spelling, field.name, ++number);
    }
    return fmt::format("{0}message {1} {{\n{2}{3}{0}}}\n", indent, name, lines, nested);
  }

  /// Protobuf's own types have no DECIMAL or DATE, so those are text.
  std::string scalar(const Type& type) {
    if (type.kind == Kind::Timestamp || type.kind == Kind::Instant) {
      has_times_ = true;
      return "google.protobuf.Timestamp";
    }
    if (type.is_integer()) return type.kind == Kind::BigInt ? "int64" : "int32";
    if (type.is_floating()) return type.name();
    if (type.kind == Kind::Boolean) return "bool";
    return type.kind == Kind::Binary ? "bytes" : "string";
  }

  static Error refusal(const Field& field, std::string_view what) {
    return {ErrorCode::Unsupported,
            fmt::format("no Protobuf field can be made for `{}`, because of {}", field.name, what),
            Hint{"change the column, or give the table a schema"}};
  }

  int structs_ = 0;
  bool has_times_ = false;
};

}  // namespace

SchemaSource derive(const std::vector<Field>& columns, const SchemaOptions& /*options*/) {
  refuse_kinds("Protobuf", columns, {Kind::Void, Kind::Union, Kind::YearMonthInterval, Kind::DayTimeInterval});
  return {SchemaKind::Protobuf, {{.text = SchemaMaker().file(columns)}}};
}

}  // namespace dipper::formats::protobuf
