#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/connect/logical_type.h"
#include "formats/schema/schema.h"

namespace dipper::formats::avro {

/// The primitives come first, in the order of `kFormNames`.
enum class Form : std::uint8_t {
  Null,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Bytes,
  String,
  Record,
  Enum,
  Fixed,
  Array,
  Map,
  Union
};
inline constexpr std::array<std::string_view, 14> kFormNames{"null",   "boolean", "int",    "long",   "float",
                                                             "double", "bytes",   "string", "record", "enum",
                                                             "fixed",  "array",   "map",    "union"};

using Meaning = connect::LogicalType::Meaning;

struct Node;

/// A record's field.
struct Member {
  std::string name;
  std::vector<std::string> aliases;
  const Node* type = nullptr;
  /// The default in the binary encoding, if there is a valid one.
  std::optional<std::string> fallback;
  /// Iceberg's `field-id`.
  std::optional<int> field_id;
};

/// One type in a schema. A record may reach itself.
struct Node {
  Form form = Form::Null;
  /// Avro's own logical types are described as Connect's are.
  connect::LogicalType logical;
  /// The column's type, if a logical type sets it.
  std::optional<Type> column_type;
  /// A named type's name with its namespace.
  std::string full_name;
  /// A named type's name and aliases, without their namespaces.
  std::vector<std::string> names;
  std::vector<Member> members;
  /// A union's branches, or the one type of an array's elements or a map's values.
  std::vector<const Node*> parts;
  /// For a union of null and one other type: that type, and the byte that chooses it.
  const Node* unless_null = nullptr;
  char present_mark = 0;
  std::vector<std::string> symbols;
  /// Set if every value has this many bytes.
  std::optional<std::uint32_t> size;
  /// Confluent's serializers write a value that is only `bytes` without its length.
  bool is_whole_value = false;

  [[nodiscard]] std::string_view form_name() const { return kFormNames.at(static_cast<std::size_t>(form)); }
};

/// Owns a schema's nodes.
struct Tree {
  std::deque<Node> nodes;
  const Node* root = nullptr;
};

/// How a schema is read.
struct Vocabulary {
  /// Whether another program has accepted the schema. If not, its names are checked, and of Avro's logical types only
  /// those that Hive knows apply.
  bool is_foreign = false;
  bool knows_connect = true;
  /// As in SchemaOptions.
  bool omits_length = false;
  /// Whether even a foreign schema has only the logical types that Hive knows.
  bool is_as_in_hive = false;
};

/// Throws InvalidArgument, with the line and column.
Tree parse_tree(const SchemaSource& source, Vocabulary vocabulary);

}  // namespace dipper::formats::avro
