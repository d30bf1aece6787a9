#include "iceberg/avro_fields.h"

#include "common/recent_values.h"
#include "common/strings/text.h"
#include "iceberg/json.h"

namespace dipper::iceberg {
namespace {

/// A table's manifests share a few schemas, and parsing one takes longer than reading a small manifest.
std::shared_ptr<const formats::avro::Tree> tree_of(const std::string& schema) {
  static RecentValues<std::shared_ptr<const formats::avro::Tree>> recent;
  if (auto known = recent.find(schema)) return *known;
  try {
    auto tree = std::make_shared<const formats::avro::Tree>(
        formats::avro::parse_tree({.files = {{.text = schema}}}, {.is_foreign = true, .knows_connect = false}));
    recent.add(schema, tree);
    return tree;
  } catch (const Error& error) {
    throw formats::Malformed(error.what());
  }
}

}  // namespace

void AvroFields::read(std::string_view bytes, const std::string& location, std::string_view what,
                      const std::function<void(AvroFields&, const Node&)>& visit) {
  if (bytes.starts_with("AGS1")) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("the Iceberg {} {} is encrypted, and Dipper lacks Iceberg's encryption", what,
                            printable_location(location)));
  }
  try {
    formats::ByteReader in(bytes);
    const formats::avro::ContainerHeader header = formats::avro::take_header(in);
    const std::shared_ptr<const formats::avro::Tree> tree = tree_of(std::string(header.schema));
    AvroFields fields;
    Buffer scratch;
    while (!in.done()) {
      const formats::avro::Block block = formats::avro::take_block(in, header.sync);
      fields.reader_.begin(formats::avro::open_block(header.codec, block.bytes, scratch));
      for (std::int64_t datum = 0; datum < block.datums; ++datum) visit(fields, *tree->root);
      if (!fields.reader_.in.done()) throw formats::Malformed("a block has more bytes than its entries");
    }
  } catch (const formats::BadValue& error) {
    throw damaged(what, location, fmt::format("it is cut off or damaged ({})", error.what()));
  }
}

Value AvroFields::value(const Node& node, const FieldType& type) {
  const Node* stored = present(node);
  if (stored == nullptr) return {};
  const bool is_any = type.id == TypeId::Unknown;
  const bool is_real = type.id == TypeId::Float || type.id == TypeId::Double;
  if (stored->form == Form::Float || stored->form == Form::Double) {
    expect(is_any || is_real);
    return Value::of_real(stored->form == Form::Float ? reader_.in.little_endian<float>()
                                                      : reader_.in.little_endian<double>());
  }
  if (stored->form < Form::Float) {
    expect(!is_real && type.id != TypeId::Decimal && type.id < TypeId::String);
    return Value::of_integer(*number(*stored));
  }
  const std::string_view text = *bytes(*stored);
  if (type.id == TypeId::Decimal) return Value::of_unscaled(formats::signed_number(text));
  if (type.id == TypeId::Uuid && stored->form == Form::String) return from_json(type, dump(text));
  expect(is_any || type.id >= TypeId::String);
  return Value::of_text(std::string(text));
}

}  // namespace dipper::iceberg
