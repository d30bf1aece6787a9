#include "formats/avro/avro.h"

#include "common/strings/text.h"
#include "formats/avro/coders.h"
#include "formats/avro/fingerprint.h"
#include "formats/avro/types.h"
#include "formats/schema/location.h"

namespace dipper::formats::avro {
namespace {

ReadOptions read_options(const SchemaOptions& options) {
  ReadOptions read{.clock = {options.zone}, .is_framed = options.framed};
  // As in Hive, an unknown word means that nothing is skipped.
  const std::string type = lower(trim(find_property(options.properties, "avro.serde.type").value_or("")));
  read.allows_more = type == "none";
  if (options.framed || type != "skip") return read;
  if (!options.properties.contains("avro.serde.skip.bytes")) {
    throw Error(ErrorCode::InvalidArgument, "avro.serde.type=skip needs avro.serde.skip.bytes",
                Hint{"set it to 5 for a schema registry's frame"});
  }
  read.skipped_bytes = integer_property(options.properties, "avro.serde.skip.bytes", 0, 0);
  return read;
}

class AvroSchema final : public Schema {
 public:
  AvroSchema(const SchemaSource& source, const SchemaOptions& options)
      : source_(source),
        tree_(parse_tree(source, {.is_foreign = options.framed, .omits_length = options.omits_length})),
        options_(read_options(options)) {}

  [[nodiscard]] SchemaSource source() const override { return source_; }
  [[nodiscard]] std::vector<Field> columns() const override { return columns_of(*tree_.root); }

  /// Hive knows none of Connect's types, so a column that is declared as Hive would type it stays that way.
  [[nodiscard]] std::vector<Field> columns_over(const std::vector<Field>& declared) const override {
    return columns_as_declared(*tree_.root, declared, source_,
                               {.is_foreign = options_.is_framed, .knows_connect = false});
  }

  [[nodiscard]] std::string fingerprint() const override { return fingerprint_of(*tree_.root); }

  [[nodiscard]] std::unique_ptr<Decoder> decoder(const std::vector<Field>& columns,
                                                 const Schema* reader) const override {
    const auto* avro = dynamic_cast<const AvroSchema*>(reader);
    return make_decoder(*tree_.root, columns, avro != nullptr ? avro->tree_.root : nullptr, options_);
  }

  [[nodiscard]] std::vector<Variant> variants(const std::vector<Field>& columns) const override {
    return make_variants(*tree_.root, columns, options_.clock.zone);
  }

 private:
  SchemaSource source_;
  Tree tree_;
  ReadOptions options_;
};

}  // namespace

std::unique_ptr<Schema> parse(const SchemaSource& source, const SchemaOptions& options) {
  return std::make_unique<AvroSchema>(source, options);
}

std::optional<std::string> schema_literal(const Properties& properties) {
  std::optional<std::string> text = find_property(properties, kSchemaLiteralKey);
  return text == "none" ? std::nullopt : text;
}

std::optional<std::string> schema_url(const Properties& properties) {
  const std::string url(trim(find_property(properties, kSchemaUrlKey).value_or("none")));
  return url == "none" || schema_literal(properties) ? std::nullopt : std::optional(url);
}

std::unique_ptr<Schema> load(const SchemaOptions& options, const Cancellation& cancellation) {
  std::optional<std::string> text = schema_literal(options.properties);
  if (const std::optional<std::string> url = schema_url(options.properties)) {
    text = require_location(kSchemaUrlKey, *url, options.properties, cancellation);
  }
  return text ? parse({SchemaKind::Avro, {{.text = std::move(*text)}}}, options) : nullptr;
}

}  // namespace dipper::formats::avro
