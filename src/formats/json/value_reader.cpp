#include "formats/json/value_reader.h"

#include <fmt/format.h>

#include <string_view>

#include "formats/cells.h"

namespace dipper::formats::json {

ValueReader::ValueReader(const Type& type, const Options& options) : options_(&options), keys_(type.fields, options) {
  for (const Field& field : type.fields) children_.emplace_back(field.type, options);
}

void ValueReader::read(ondemand::value value, ColumnWriter& column, std::size_t row) {
  const ondemand::json_type found = checked(value.type());
  const bool is_object = found == ondemand::json_type::object;
  if (!is_object && found != ondemand::json_type::array) {
    return store(take_scalar(value, found), column, row, *options_);
  }

  const Type& type = column.type();
  if (type.kind == Kind::Array && !is_object) return read_array(checked(value.get_array()), column, row);
  if (type.kind == Kind::Map && is_object) return read_map(checked(value.get_object()), column, row);
  if (type.kind == Kind::Struct && is_object) return read_struct(checked(value.get_object()), column, row);
  if (type.kind != Kind::String || !options_->stringify) {
    throw BadValue(fmt::format("an {} is not a valid {}", is_object ? "object" : "array", type.name()));
  }
  text_.clear();
  take_compact(value, text_);
  column.set_text(row, text_);
}

void ValueReader::read_array(ondemand::array array, ColumnWriter& column, std::size_t row) {
  column.begin_items(row);
  for (auto element : array) children_[0].read(checked(std::move(element)), column.child(0), column.add_item(row));
}

void ValueReader::read_map(ondemand::object object, ColumnWriter& column, std::size_t row) {
  MapFiller map(column, row);
  for (auto entry : object) {
    ondemand::field field = checked(std::move(entry));
    const std::string_view key = checked(field.unescaped_key(true));
    const Type& key_type = column.type().key();
    if (key.empty() && !key_type.is_text() && key_type.kind != Kind::Binary) throw_misfit(key, key_type);
    const auto [item, is_new] = map.entry(key);
    if (is_new) store({Scalar::Token::String, key}, column.child(0), item, *options_);
    children_[1].read(field.value(), column.child(1), item);
  }
}

void ValueReader::read_struct(ondemand::object object, ColumnWriter& column, std::size_t row) {
  seen_.assign(children_.size(), false);
  for (auto entry : object) {
    ondemand::field field = checked(std::move(entry));
    const std::size_t index = keys_.find(field.escaped_key(), [&] { return checked(field.unescaped_key(true)); });
    if (index == KeyIndex::kNoField) continue;
    if (seen_[index]) column.child(index).reopen(row);
    seen_[index] = true;
    children_[index].read(field.value(), column.child(index), row);
  }
  for (std::size_t index = 0; index < seen_.size(); ++index) {
    if (!seen_[index]) column.child(index).set_null(row);
  }
}

}  // namespace dipper::formats::json
