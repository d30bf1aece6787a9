#include "formats/json/value_reader.h"

#include <fmt/format.h>

#include <string_view>

#include "formats/json/compact.h"
#include "formats/vectors/cells.h"

namespace dipper::formats::json {

ObjectReader::ObjectReader(const std::vector<Field>& fields, std::span<const Projection* const> projections,
                           const Options& options)
    : keys_(fields, options), recent_keys_(fields.size()), places_(fields.size(), kUnread) {
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (projections[field] == nullptr) continue;
    places_[field] = fields_.size();
    fields_.push_back(field);
    readers_.emplace_back(fields[field].type, *projections[field], options);
  }
  seen_in_.resize(fields_.size());
  filter_ = keys_.filter_for(fields_);
}

void ObjectReader::describe(Wanted& wanted) {
  wanted.filter = filter_;
  wanted.member_for = [this](TokenIndex::Value key) { return place_of(key); };
  wanted.members.resize(readers_.size());
  for (std::size_t place = 0; place < readers_.size(); ++place) readers_[place].describe(wanted.members[place]);
}

ValueReader::ValueReader(const Type& type, const Projection& projection, const Options& options) : options_(&options) {
  std::vector<const Projection*> parts;
  while (parts.size() < type.fields.size()) parts.push_back(projection.child(parts.size()));
  if (type.kind == Kind::Struct) {
    fields_.emplace_back(type.fields, parts, options);
  } else if (type.is_nested()) {
    items_.emplace_back(type.fields.back().type, *parts.back(), options);
  }
  if (projection.keys.empty()) map_keys_ = KeyFilter::all();
  for (const std::string& key : projection.keys) map_keys_.add(key);
}

void ValueReader::describe(Wanted& wanted) {
  wanted.is_read_whole = fields_.empty();
  if (!fields_.empty()) fields_[0].describe(wanted);
}

void ValueReader::read_run(MemberFinder& finder, const Wanted& wanted, ColumnWriter& column, std::size_t first_row) {
  const auto read_any = [&](std::size_t record) __attribute__((noinline)) {
    if (wanted.slot[record] == 0) return column.set_null(first_row + record);
    try {
      read(finder.value(record, wanted), column, first_row + record);
    } catch (const BadValue&) {
      finder.reject(record);
    }
  };
  // A loop for each kind of column keeps only that kind's few steps.
  const auto read_as = [&]<Kind kKind>() {
    const auto store = [&column, first_row](std::size_t record, std::string_view written) {
      return store_plain<kKind>(written, column, first_row + record);
    };
    finder.for_each_plain(wanted, store, read_any);
  };
  switch (column.type().kind) {
    case Kind::String:
      return read_as.operator()<Kind::String>();
    case Kind::Int:
    case Kind::BigInt:
      return read_as.operator()<Kind::BigInt>();
    case Kind::Double:
      return read_as.operator()<Kind::Double>();
    case Kind::Boolean:
      return read_as.operator()<Kind::Boolean>();
    case Kind::Struct:
      finder.for_each_good([&](std::size_t record) {
        if (!finder.value(record, wanted).is_object()) read_any(record);
      });
      return fields_[0].read_run(
          finder, wanted, [&](std::size_t field) -> ColumnWriter& { return column.child(field); }, first_row);
    default:
      return finder.for_each_good(read_any);
  }
}

template <typename Value>
void ValueReader::read_container(Value value, ColumnWriter& column, std::size_t row) {
  const Type& type = column.type();
  const bool is_object = value.is_object();
  if (type.kind == Kind::Struct && is_object) {
    return fields_[0].read(
        value, [&](std::size_t field) -> ColumnWriter& { return column.child(field); }, row,
        [](std::size_t /*field*/, auto step) { step(); });
  }
  if (type.kind == Kind::Map && is_object) return read_map(value, column, row);
  if (type.kind == Kind::Array && !is_object) {
    column.begin_items(row);
    return value.for_each_element(
        [&](Value element) { items_[0].read(element, column.child(0), column.add_item(row)); });
  }
  if (type.kind != Kind::String || !options_->stringify) {
    throw BadValue(fmt::format("an {} is not a valid {}", is_object ? "object" : "array", type.name()));
  }
  text_.clear();
  print_compact(value, text_);
  column.set_text(row, text_);
}

template <typename Value>
void ValueReader::read_map(Value object, ColumnWriter& column, std::size_t row) {
  MapFiller map(column, row);
  object.for_each_member(map_keys_, [&](const auto& written_key, Value member) {
    const std::string_view key = written_key.text();
    if (!column.projection().has_key(key)) return;
    const Type& key_type = column.type().key();
    if (key.empty() && !key_type.is_text() && key_type.kind != Kind::Binary) throw_misfit(key, key_type);
    const auto [item, is_new] = map.entry(key);
    if (is_new) store({Scalar::Token::String, key}, column.child(0), item, *options_);
    items_[0].read(member, column.child(1), item);
  });
}

template void ValueReader::read_container(ParsedValue, ColumnWriter&, std::size_t);
template void ValueReader::read_container(TokenIndex::Value, ColumnWriter&, std::size_t);

}  // namespace dipper::formats::json
