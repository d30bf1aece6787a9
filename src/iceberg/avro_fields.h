#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/avro/container_file.h"
#include "formats/avro/reader.h"
#include "iceberg/files.h"
#include "iceberg/values.h"

namespace dipper::iceberg {

/// Takes the values of one of Iceberg's own Avro files, whose fields are known by their ids. Each method takes the
/// value of one node, and throws Malformed if the node is of another kind. Not thread-safe.
class AvroFields {
 public:
  using Node = formats::avro::Node;

  /// Calls `visit` with these fields and the root, for each datum of the file. `what` is such as `manifest`. Throws
  /// Error, with the location.
  static void read(std::string_view bytes, const std::string& location, std::string_view what,
                   const std::function<void(AvroFields&, const Node&)>& visit);

  void skip(const Node& node) { reader_.skip(node); }

  std::optional<std::int64_t> number(const Node& node) {
    const Node* type = present(node);
    if (type == nullptr) return std::nullopt;
    if (type->form == Form::Boolean) return reader_.in.byte();
    expect(type->form == Form::Int || type->form == Form::Long);
    return formats::avro::take_long(reader_.in);
  }

  /// The view lasts until the datum has been read.
  std::optional<std::string_view> bytes(const Node& node) {
    const Node* type = present(node);
    if (type == nullptr) return std::nullopt;
    if (type->form == Form::Fixed) return reader_.in.take(*type->size);
    expect(type->form == Form::String || type->form == Form::Bytes);
    return formats::avro::take_sized(reader_.in);
  }

  /// A partition's value. The type may be Unknown.
  Value value(const Node& node, const FieldType& type);

  /// Calls `visit` with the id and the node of each field of a record, which `visit` must take.
  void fields(const Node& node, auto visit) {
    const Node* type = present(node);
    if (type == nullptr) return;
    expect(type->form == Form::Record);
    for (const formats::avro::Member& member : type->members) visit(member.field_id.value_or(-1), *member.type);
  }

  /// Calls `visit` with the node of each item of an array, which `visit` must take.
  void items(const Node& node, auto visit) {
    const Node* type = present(node);
    if (type == nullptr) return;
    expect(type->form == Form::Array);
    reader_.for_each_item([&] { visit(*type->parts[0]); });
  }

  static void expect(bool holds) {
    if (!holds) throw formats::Malformed("a field does not have the type that Iceberg gives it");
  }

 private:
  using Form = formats::avro::Form;

  /// Takes a union's index. Null if the value is null.
  const Node* present(const Node& node) {
    if (formats::avro::take_present(reader_.in, node)) return node.unless_null;
    const Node* type = node.form == Form::Union
                           ? node.parts[formats::avro::take_index(reader_.in, node.parts.size(), "a union")]
                           : &node;
    return type->form == Form::Null ? nullptr : type;
  }

  formats::avro::Reader reader_{formats::TimeZone()};
};

}  // namespace dipper::iceberg
