// Random tables and rows come back from every format as they went in.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "formats.h"
#include "formats/avro/avro.h"
#include "formats/format.h"
#include "formats/json/json_schema.h"
#include "formats/protobuf/protobuf.h"
#include "formats/schema/variants.h"
#include "support.h"

namespace dipper::formats {
namespace {

/// A format, and what it cannot tell apart or hold.
struct Subject {
  std::string name;
  Properties properties;
  /// Set for a schema that is made for a registry.
  std::optional<SchemaKind> schema;
  std::vector<Kind> excluded;
  std::int64_t micros_per_tick = 1;
  bool has_null_columns = true;
  /// Whether a list can be NULL, hold a NULL or hold a list.
  bool has_rich_lists = true;
  bool has_empty_texts = true;
};

std::ostream& operator<<(std::ostream& out, const Subject& subject) { return out << subject.name; }

class Generator {
 public:
  explicit Generator(const Subject& subject) : subject_(subject) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::vector<Field> fields(int depth) {
    std::vector<Field> made(subject_.name == "raw" ? 1 : 1 + below(depth == 0 ? 12 : 3));
    for (std::size_t index = 0; index < made.size(); ++index) {
      made[index] = {fmt::format("f{}", index), type(depth + 1, false)};
    }
    return made;
  }

  Value value(const Type& type, bool may_be_null) {
    const bool is_list = type.kind == Kind::Array || type.kind == Kind::Map;
    if (may_be_null && (subject_.has_rich_lists || !is_list) && below(5) == 0) return {};
    if (!type.is_nested()) return scalar(type);
    Value::Items items;
    const std::size_t tag = below(type.fields.size());
    if (type.kind == Kind::Union) items.push_back(Value::of_integer(static_cast<std::int64_t>(tag)));
    // In LazySimpleSerDe, a nested value that holds one NULL is spelt as NULL is.
    const bool inner_nulls = subject_.has_empty_texts;
    for (std::size_t index = 0; !is_list && index < type.fields.size(); ++index) {
      items.push_back(type.kind == Kind::Union && index != tag
                          ? Value()
                          : value(type.fields[index].type, type.kind == Kind::Struct && inner_nulls));
    }
    for (std::size_t count = is_list ? below(4) + (subject_.has_empty_texts ? 0 : 1) : 0; count > 0; --count) {
      Value item = value(type.fields.back().type, subject_.has_rich_lists && inner_nulls);
      items.push_back(type.kind == Kind::Array
                          ? item
                          : Value::of_items({Value::of_text(fmt::format("{}{}", count, text())), item}));
    }
    return Value::of_items(std::move(items));
  }

 private:
  Type type(int depth, bool in_list) {
    const auto kind = static_cast<Kind>(1 + below(static_cast<std::size_t>(depth > 3 ? Kind::Instant : Kind::Union)));
    const bool is_list = kind == Kind::Array || kind == Kind::Map;
    if (Type(kind).is_interval() || std::ranges::count(subject_.excluded, kind) > 0 ||
        (is_list && in_list && !subject_.has_rich_lists)) {
      return type(depth, in_list);
    }
    const int precision = 1 + static_cast<int>(below(kMaxPrecision));
    switch (kind) {
      case Kind::Decimal:
        return Type::decimal(precision, static_cast<int>(below(precision + 1)));
      case Kind::Char:
      case Kind::Varchar:
        return Type::sized(kind, precision);
      case Kind::Array:
        return Type::array(type(depth + 1, true));
      case Kind::Map:
        return Type::map(Kind::String, type(depth + 1, true));
      case Kind::Struct:
        return Type::structure(fields(depth));
      case Kind::Union:
        return Type::union_of({Kind::BigInt, Type::structure(fields(depth + 1)), Kind::String});
      default:
        return kind;
    }
  }

  Value scalar(const Type& type) {
    const std::int64_t bits = static_cast<std::int64_t>(random_()) >> below(64);
    const std::int64_t days = static_cast<std::int64_t>(below(3'600'000)) - 700'000;
    if (type.kind == Kind::Boolean) return Value::of_integer(bits & 1);
    if (type.is_integer()) return Value::of_integer(bits >> (64 - (8 * storage_width(type))));
    if (type.kind == Kind::Decimal) {
      return Value::of_unscaled(Int128{bits} * static_cast<std::int64_t>(random_()) % power_of_ten(type.precision));
    }
    if (type.is_floating()) {
      const double number = std::ldexp(static_cast<double>(bits), static_cast<int>(below(120)) - 60);
      return Value::of_real(type.kind == Kind::Float ? static_cast<float>(number) : number);
    }
    if (type.kind == Kind::Date) return Value::of_integer(days);
    if (type.is_time()) {
      const auto ticks = static_cast<std::int64_t>(below(calendar::kMicrosPerDay / subject_.micros_per_tick));
      return Value::of_integer((days * calendar::kMicrosPerDay) + (ticks * subject_.micros_per_tick));
    }
    if (type.kind == Kind::Binary) return Value::of_text(text() + "\xFF");
    return Value::of_text(std::string(fit_text(text(), type)));
  }

  std::string text() {
    constexpr std::u32string_view kCharacters(U"aZ0\"',;\\N\n\r\t\0\1\2\3\4{ż日😀 ", 22);
    std::u32string characters(subject_.has_empty_texts ? 0 : 1, 'x');
    for (std::size_t count = below(below(2) == 0 ? 4 : 200); count > 0; --count) {
      characters += kCharacters[below(kCharacters.size())];
    }
    return utf8::encode(characters);
  }

  const Subject& subject_;
  std::mt19937_64 random_{test::seed()};
};

/// A subject's decoder and encoder for some columns, with what they depend on.
struct Coders {
  Coders(const Subject& subject, std::vector<Field> declared) : columns(std::move(declared)) {
    if (!subject.schema) {
      format = make_format({columns, subject.properties}, test::kNever);
      decoder = format->decoder(test::kNever);
      encoder = format->encoder(test::kNever);
      return;
    }
    const SchemaOptions options({}, /*in_registry=*/true);
    if (subject.schema == SchemaKind::Avro) schema = avro::parse(avro::derive(columns, options), options);
    if (subject.schema == SchemaKind::Json) schema = json::parse_schema(json::derive_schema(columns, options), options);
    if (subject.schema == SchemaKind::Protobuf) schema = protobuf::parse(protobuf::derive(columns, options), options);
    decoder = schema->decoder(columns, schema.get());
    encoder = make_variant_encoder({}, schema->variants(columns));
  }

  std::vector<Field> columns;
  std::unique_ptr<Format> format;
  std::unique_ptr<Schema> schema;
  std::unique_ptr<Decoder> decoder;
  std::unique_ptr<Encoder> encoder;
};

class RoundTrip : public testing::TestWithParam<Subject> {};

TEST_P(RoundTrip, KeepsRowsAndSurvivesDamage) {
  const Subject& subject = GetParam();
  Generator generator(subject);
  test::Mutator mutator({std::string("\0\1\xFF\x80\x7F", 5)});
  for (int table = 0; table < 60; ++table) {
    const Coders coders(subject, generator.fields(0));
    const std::vector<Field>& columns = coders.columns;
    for (int round = 0; round < 8; ++round) {
      test::Row written(columns);
      for (std::size_t column = 0; column < columns.size(); ++column) {
        written.set(column, generator.value(columns[column].type, subject.has_null_columns));
      }
      const std::string value = written.encode(*coders.encoder);
      ASSERT_EQ(test::Row(columns).decode(*coders.decoder, value).text(), written.text())
          << Type::structure(columns).name();

      const std::size_t wanted = generator.below(columns.size());
      test::Row alone(columns);
      for (std::size_t column = 0; column < columns.size(); ++column) {
        if (column != wanted) alone.leave_out(column);
      }
      ASSERT_EQ(alone.decode(*coders.decoder, value).get(wanted), written.get(wanted));

      for (int damage = 0; damage < 5; ++damage) {
        const std::string row = test::Row(columns).decode(*coders.decoder, mutator.mutate(value)).text();
        ASSERT_EQ(row, utf8::repair(row));
      }
    }
  }
}

std::vector<Kind> all_but(std::initializer_list<Kind> kept) {
  std::vector<Kind> kinds;
  for (int kind = 0; kind <= static_cast<int>(Kind::Union); ++kind) {
    if (std::ranges::count(kept, static_cast<Kind>(kind)) == 0) kinds.push_back(static_cast<Kind>(kind));
  }
  return kinds;
}

INSTANTIATE_TEST_SUITE_P(
    Formats, RoundTrip,
    testing::Values(Subject{"json", {}, {}, {Kind::Union}},
                    Subject{.name = "csv",
                            .properties = {{"dipper.format", "csv"}, {"escapeChar", "\\"}},
                            .excluded = all_but({Kind::String}),
                            .has_null_columns = false},
                    Subject{.name = "lazysimple",
                            .properties = {{"dipper.format", "lazysimple"},
                                           {"escape.delim", ""},
                                           {"hive.serialization.extend.nesting.levels", "true"}},
                            .has_empty_texts = false},
                    Subject{"lazybinary", {{"dipper.format", "lazybinary"}}},
                    Subject{
                        "avro", {{"dipper.format", "avro"}}, {}, {Kind::TinyInt, Kind::SmallInt, Kind::Instant}, 1000},
                    Subject{.name = "raw",
                            .properties = {{"dipper.format", "raw"}},
                            .excluded = all_but({Kind::String, Kind::Binary, Kind::Boolean, Kind::SmallInt,
                                                 Kind::BigInt, Kind::Float, Kind::Double}),
                            .has_null_columns = false},
                    Subject{"registry_avro", {}, SchemaKind::Avro},
                    Subject{"registry_json", {}, SchemaKind::Json, {Kind::Union}},
                    Subject{.name = "registry_protobuf",
                            .schema = SchemaKind::Protobuf,
                            .excluded = {Kind::Union},
                            .has_rich_lists = false}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace dipper::formats
