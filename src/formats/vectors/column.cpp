#include "formats/vectors/column.h"

#include <algorithm>

namespace dipper::formats {
namespace {

bool has_items(const Type& type) { return type.kind == Kind::Array || type.kind == Kind::Map; }

/// Calls `visit(vector, type)` for each child, in the order of `ColumnReader::child`.
template <typename Visit>
void for_each_child(duckdb_vector vector, const Type& type, Visit visit) {
  static const Type kTag(Kind::TinyInt);
  if (has_items(type)) vector = duckdb_list_vector_get_child(vector);
  if (type.kind == Kind::Array) return visit(vector, type.element());
  idx_t index = 0;
  if (type.kind == Kind::Union) visit(duckdb_struct_vector_get_child(vector, index++), kTag);
  for (const Field& field : type.fields) visit(duckdb_struct_vector_get_child(vector, index++), field.type);
}

}  // namespace

std::size_t storage_width(const Type& type) {
  switch (type.kind) {
    case Kind::Boolean:
    case Kind::TinyInt:
      return 1;
    case Kind::SmallInt:
      return 2;
    case Kind::Void:
    case Kind::Int:
    case Kind::Float:
    case Kind::Date:
    case Kind::YearMonthInterval:
      return 4;
    case Kind::BigInt:
    case Kind::Double:
    case Kind::Timestamp:
    case Kind::Instant:
    case Kind::DayTimeInterval:
      return 8;
    case Kind::Decimal:
      if (type.precision <= 9) return type.precision <= 4 ? 2 : 4;
      return type.precision <= 18 ? 8 : 16;
    default:
      return 0;
  }
}

ColumnReader::ColumnReader(duckdb_vector vector, const Type& type, bool constant)
    : vector_(vector),
      type_(&type),
      data_(duckdb_vector_get_data(vector)),
      validity_(duckdb_vector_get_validity(vector)),
      row_mask_(constant ? 0 : SIZE_MAX),
      width_(storage_width(type)) {
  for_each_child(vector, type, [&](duckdb_vector child, const Type& of) { children_.emplace_back(child, of); });
}

Value ColumnReader::value(std::size_t row) const {
  if (is_null(row)) return {};
  if (type_->kind == Kind::Decimal) return Value::of_unscaled(decimal(row).unscaled);
  if (type_->is_floating()) return Value::of_real(real(row));
  if (width_ > 0) return Value::of_integer(integer(row));
  if (!type_->is_nested()) return Value::of_text(std::string(text(row)));

  const auto fields_at = [&](std::size_t index) {
    Value::Items fields;
    fields.reserve(children_.size());
    for (const ColumnReader& field : children_) fields.push_back(field.value(index));
    return Value::of_items(std::move(fields));
  };
  if (!has_items(*type_)) return fields_at(row);
  const auto [first, count] = items(row);
  Value::Items values;
  values.reserve(count);
  for (std::size_t item = first; item < first + count; ++item) {
    values.push_back(type_->kind == Kind::Array ? child(0).value(item) : fields_at(item));
  }
  return Value::of_items(std::move(values));
}

ColumnWriter::ColumnWriter(duckdb_vector vector, const Type& type)
    : vector_(vector), type_(&type), width_(storage_width(type)) {
  for_each_child(vector, type, [&](duckdb_vector child, const Type& of) { children_.emplace_back(child, of); });
  if (has_items(type)) item_count_ = duckdb_list_vector_get_size(vector);
  data_ = duckdb_vector_get_data(vector_);
  validity_ = duckdb_vector_get_validity(vector_);
}

void ColumnWriter::refresh() {
  data_ = duckdb_vector_get_data(vector_);
  validity_ = duckdb_vector_get_validity(vector_);
  if (has_items(*type_)) return;
  for (ColumnWriter& field : children_) field.refresh();
}

void ColumnWriter::project(const Projection& projection) {
  if (projection.is_whole) return;
  assign(&projection);
  hide_unread(kBatchRows);
}

void ColumnWriter::assign(const Projection* projection) {
  projection_ = projection;
  for (std::size_t index = 0; index < children_.size(); ++index) {
    children_[index].assign(is_read() ? projection->child(index) : nullptr);
  }
}

void ColumnWriter::hide_unread(std::size_t rows) {
  if (!is_read()) {
    std::fill_n(writable_validity(), (rows + 63) / 64, 0);
    if (has_items(*type_)) std::fill_n(static_cast<duckdb_list_entry*>(data_), rows, duckdb_list_entry{0, 0});
  }
  if (has_items(*type_)) return;
  for (ColumnWriter& field : children_) field.hide_unread(rows);
}

std::uint64_t* ColumnWriter::writable_validity() {
  if (validity_ == nullptr) {
    duckdb_vector_ensure_validity_writable(vector_);
    validity_ = duckdb_vector_get_validity(vector_);
  }
  return validity_;
}

void ColumnWriter::set_null_deeply(std::size_t row) {
  writable_validity()[row / 64] &= ~(std::uint64_t{1} << (row % 64));
  if (has_items(*type_)) return store(row, duckdb_list_entry{0, 0});
  for (ColumnWriter& field : children_) {
    if (field.is_read()) field.set_null(row);
  }
}

void ColumnWriter::set_long_text(std::size_t row, std::string_view text) {
  // DuckDB takes longer to find room for a text than to copy it, so once there are many, they share a larger one's.
  static constexpr std::array<char, 4000> kRoom{};
  constexpr std::size_t kFewTexts = 16;
  auto& stored = static_cast<duckdb_string_t*>(data_)[row].value.pointer;
  if (text.size() > spare_.size()) {
    if (text.size() > kRoom.size() / 16 || ++long_texts_ <= kFewTexts) {
      return duckdb_unsafe_vector_assign_string_element_len(vector_, row, text.data(), text.size());
    }
    duckdb_unsafe_vector_assign_string_element_len(vector_, row, kRoom.data(), kRoom.size());
    spare_ = {stored.ptr, kRoom.size()};
  }
  stored.length = text.size();
  stored.ptr = spare_.data();
  std::copy_n(text.begin(), sizeof stored.prefix, static_cast<char*>(stored.prefix));
  std::ranges::copy(text, spare_.begin());
  spare_ = spare_.subspan(text.size());
}

void ColumnWriter::mark_valid(std::size_t row) {
  if (validity_ != nullptr) validity_[row / 64] |= std::uint64_t{1} << (row % 64);
  if (has_items(*type_)) return;
  for (ColumnWriter& field : children_) field.reopen(row);
}

void ColumnWriter::reserve_items(std::size_t count) {
  item_capacity_ = std::max({kBatchRows, item_count_ * 2, count});
  if (duckdb_list_vector_reserve(vector_, item_capacity_) != DuckDBSuccess) throw std::bad_alloc();
  for (ColumnWriter& part : children_) {
    part.refresh();
    part.hide_unread(item_capacity_);
  }
}

std::size_t ColumnWriter::set_items(std::size_t row, std::size_t count) {
  const std::size_t first = item_count_;
  if (first + count > item_capacity_) reserve_items(first + count);
  store(row, duckdb_list_entry{first, count});
  item_count_ += count;
  duckdb_list_vector_set_size(vector_, item_count_);
  return first;
}

std::size_t ColumnWriter::add_item(std::size_t row) {
  if (item_count_ >= item_capacity_) reserve_items(item_count_ + 1);
  // A decoder may abandon an item half-way, and DuckDB walks even the items that no row holds.
  for (ColumnWriter& part : children_) part.blank(item_count_);
  ++static_cast<duckdb_list_entry*>(data_)[row].length;
  duckdb_list_vector_set_size(vector_, item_count_ + 1);
  return item_count_++;
}

void ColumnWriter::drop_item(std::size_t row) {
  --static_cast<duckdb_list_entry*>(data_)[row].length;
  duckdb_list_vector_set_size(vector_, --item_count_);
  for (ColumnWriter& part : children_) part.reopen(item_count_);
}

void ColumnWriter::blank(std::size_t row) {
  if (!is_read()) return;
  if (has_items(*type_)) return store(row, duckdb_list_entry{0, 0});
  if (width_ == 0 && !type_->is_nested()) return store(row, duckdb_string_t{});
  if (width_ > 0) return set_unscaled(row, 0);
  for (ColumnWriter& field : children_) field.blank(row);
}

void ColumnWriter::set_value(std::size_t row, const Value& value) {
  if (value.is_null()) return set_null(row);
  if (type_->kind == Kind::Decimal) return set_unscaled(row, value.unscaled());
  if (type_->is_floating()) return set_real(row, value.real());
  if (width_ > 0) return set_integer(row, value.integer());
  if (!type_->is_nested()) return set_text(row, value.text());

  const auto set_fields = [&](std::size_t index, const Value& fields) {
    for (std::size_t field = 0; field < children_.size(); ++field) child(field).set_value(index, fields.items()[field]);
  };
  if (!has_items(*type_)) return set_fields(row, value);
  begin_items(row);
  for (const Value& item : value.items()) {
    const std::size_t index = add_item(row);
    type_->kind == Kind::Array ? child(0).set_value(index, item) : set_fields(index, item);
  }
}

void ColumnWriter::set_cell(std::size_t row, const ColumnReader& source, std::size_t source_row) {
  if (source.is_null(source_row)) return set_null(row);
  if (type_->is_floating()) return set_real(row, source.real(source_row));
  if (width_ > 0) return set_unscaled(row, source.decimal(source_row).unscaled);
  if (!type_->is_nested()) return set_text(row, source.text(source_row));
  const duckdb_list_entry items = has_items(*type_) ? source.items(source_row) : duckdb_list_entry{source_row, 1};
  const std::size_t first = has_items(*type_) ? set_items(row, items.length) : row;
  for (std::size_t part = 0; part < children_.size(); ++part) {
    for (std::size_t item = 0; item < items.length; ++item) {
      child(part).set_cell(first + item, source.child(part), items.offset + item);
    }
  }
}

}  // namespace dipper::formats
