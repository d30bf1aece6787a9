#pragma once

#include <deque>
#include <memory>

#include "formats/schema/schema.h"
#include "formats/schema/variants.h"
#include "rows.h"

namespace dipper::fuzz {

/// Tables over some schemas. An input has a byte that chooses the table and four that choose what is read, then a
/// value.
class SchemaTables {
 public:
  using Parse = std::unique_ptr<formats::Schema> (*)(const formats::SchemaSource&, const formats::SchemaOptions&);

  explicit SchemaTables(Parse parse) : parse_(parse) {}

  /// Adds a table with the schema's own columns, and for each of some types one that has it wherever it is allowed.
  void add(const std::string& text) {
    const formats::Schema& schema = parsed(text, /*framed=*/false);
    add_table(schema, schema, schema.columns());
    for (const Type& type : {Type(Kind::String), Type(Kind::SmallInt), Type::decimal(9, 2), Type(Kind::Float),
                             Type(Kind::Date), Type(Kind::Instant), Type(Kind::Binary)}) {
      std::vector<Field> columns = schema.columns();
      for (Field& column : columns) {
        if (allows(schema, {column.name, type})) column.type = type;
      }
      if (columns != schema.columns()) add_table(schema, schema, std::move(columns));
    }
  }

  /// Adds a table whose columns come from another version of a registry's schema than its values do.
  void add_versions(const std::string& written, const std::string& read) {
    const formats::Schema& reader = parsed(read, /*framed=*/true);
    add_table(parsed(written, /*framed=*/true), reader, reader.columns());
  }

  [[nodiscard]] const std::vector<std::string>& seeds() const { return seeds_; }

  void check(std::string_view input) const {
    const Table& table = tables_[take_choice(input) % tables_.size()];
    std::uint64_t bits = take_choice(input, 4);
    const formats::Projection projection = projection_of(Type::structure(table.columns), bits);
    const Buffer first = padded(input, '\0');
    const Buffer second = padded(input, '\x81');
    const auto decoder = [&] { return table.writer->decoder(table.columns, table.reader); };

    Rows whole(types_of(table.columns), formats::Projection::whole());
    whole.add(*decoder(), std::vector{first.view(), second.view()});
    require_same(whole.text(1), whole.text(0), "a row depends on nothing before or after its value");
    if (projection.is_whole) return;
    Rows part(types_of(table.columns), projection);
    part.add(*decoder(), std::vector{second.view()});
    const std::string text = part.text(0);
    if (whole.has_faults(0)) return;
    require(!part.has_faults(0), "reading less finds no new fault", text);
    for (const auto& [column, wanted] : projection.children) {
      if (wanted.is_whole) require_same(part.cell(0, column), whole.cell(0, column), "reading less changes no cell");
    }
  }

 private:
  struct Table {
    const formats::Schema* writer;
    const formats::Schema* reader;
    std::vector<Field> columns;
  };

  const formats::Schema& parsed(const std::string& text, bool framed) {
    return *schemas_.emplace_back(parse_({.files = {{.text = text}}}, options_.emplace_back(Properties(), framed)));
  }

  static bool allows(const formats::Schema& schema, const Field& column) {
    try {
      const std::vector columns{column};
      return schema.decoder(columns, &schema) != nullptr;
    } catch (const Error&) {
      return false;
    }
  }

  /// The text suits every enum and fixed type of the schemas.
  static Value sample(const Type& type) {
    if (type.kind == Kind::Decimal) return Value::of_unscaled(-125);
    if (type.is_floating()) return Value::of_real(1.5);
    if (type.is_text() || type.kind == Kind::Binary) return Value::of_text("ab");
    if (!type.is_nested()) return Value::of_integer(type.kind == Kind::Timestamp ? 86'400'000'000 : 1);
    Value::Items items;
    if (type.kind == Kind::Union) items.push_back(Value::of_integer(0));
    for (const Field& field : type.fields) {
      items.push_back(type.kind == Kind::Union && items.size() > 1 ? Value() : sample(field.type));
    }
    return Value::of_items(type.kind == Kind::Map ? Value::Items{Value::of_items(items)} : items);
  }

  /// Its seeds are a full row, and a row for each column alone, as far as the schema can hold those.
  void add_table(const formats::Schema& writer, const formats::Schema& reader, std::vector<Field> columns) {
    const std::string choice = static_cast<char>(tables_.size()) + std::string(4, '\0');
    tables_.push_back({&writer, &reader, std::move(columns)});
    const std::vector<Field> own = writer.columns();
    const auto encoder = formats::make_variant_encoder({}, writer.variants(own));
    formats::Batch batch(types_of(own));
    for (std::size_t row = 0; row <= own.size(); ++row) {
      for (std::size_t column = 0; column < own.size(); ++column) {
        batch.writer(column).set_value(row, row == column || row == own.size() ? sample(own[column].type) : Value());
      }
      try {
        std::string seed = choice;
        encoder->encode(batch.view(row + 1).columns, row, seed);
        seeds_.push_back(std::move(seed));
      } catch (const formats::BadValue&) {
        seeds_.push_back(choice + std::string(64, '\0'));
      }
    }
    seeds_.erase(std::ranges::unique(seeds_).begin(), seeds_.end());
  }

  Parse parse_;
  std::deque<formats::SchemaOptions> options_;
  std::vector<std::unique_ptr<formats::Schema>> schemas_;
  std::vector<Table> tables_;
  std::vector<std::string> seeds_;
};

}  // namespace dipper::fuzz
