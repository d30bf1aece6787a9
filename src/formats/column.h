#pragma once

#include <duckdb.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "common/type.h"
#include "common/value.h"

/// Hive's values in DuckDB's vectors. Each is stored as Value describes it. A DECIMAL takes the narrowest integer that
/// holds its precision, and a struct's fields are named f0, f1 and so on, because DuckDB ignores their letter case.
namespace dipper::formats {

/// The most rows in one vector.
inline constexpr std::size_t kBatchRows = 2048;

/// The bytes of one number of this type, or 0 if it is no number.
std::size_t storage_width(const Type& type);

/// Reads a flat vector, or a constant one, whose only value then stands in every row. The vector and the type must
/// outlive the reader.
class ColumnReader {
 public:
  ColumnReader(duckdb_vector vector, const Type& type, bool constant = false);

  [[nodiscard]] const Type& type() const { return *type_; }
  [[nodiscard]] duckdb_vector vector() const { return vector_; }

  [[nodiscard]] bool is_null(std::size_t row) const {
    row &= row_mask_;
    return validity_ != nullptr && ((validity_[row / 64] >> (row % 64)) & 1) == 0;
  }

  [[nodiscard]] std::int64_t integer(std::size_t row) const {
    if (width_ == 8) return at<std::int64_t>(row);
    if (width_ == 4) return at<std::int32_t>(row);
    return width_ == 2 ? at<std::int16_t>(row) : at<std::int8_t>(row);
  }

  [[nodiscard]] double real(std::size_t row) const { return width_ == 8 ? at<double>(row) : at<float>(row); }

  /// Also reads integers.
  [[nodiscard]] Decimal decimal(std::size_t row) const {
    if (width_ < 16) return {integer(row), type_->scale};
    const auto& wide = at<duckdb_hugeint>(row);
    return {(Int128{wide.upper} << 64) | wide.lower, type_->scale};
  }

  [[nodiscard]] std::string_view text(std::size_t row) const {
    const auto& text = at<duckdb_string_t>(row).value;
    const std::uint32_t size = text.inlined.length;
    return {size <= sizeof text.inlined.inlined ? text.inlined.inlined : text.pointer.ptr, size};
  }

  /// Which rows of the children hold an array's elements or a map's entries.
  [[nodiscard]] duckdb_list_entry items(std::size_t row) const { return at<duckdb_list_entry>(row); }
  /// As in `Type::fields`, except that a union's tag comes before its alternatives.
  [[nodiscard]] const ColumnReader& child(std::size_t index) const { return children_[index]; }
  [[nodiscard]] std::span<const ColumnReader> children() const { return children_; }

  [[nodiscard]] Value value(std::size_t row) const;

 private:
  template <typename T>
  [[nodiscard]] const T& at(std::size_t row) const {
    return static_cast<const T*>(data_)[row & row_mask_];
  }

  duckdb_vector vector_;
  const Type* type_;
  const void* data_;
  const std::uint64_t* validity_;
  std::size_t row_mask_;
  std::size_t width_;
  std::vector<ColumnReader> children_;
};

/// Fills a flat vector whose rows start out not NULL. The vector and the type must outlive the writer.
class ColumnWriter {
 public:
  ColumnWriter(duckdb_vector vector, const Type& type);

  [[nodiscard]] const Type& type() const { return *type_; }

  void set_null(std::size_t row);
  /// Undoes `set_null`, so that the row can be written again.
  void reopen(std::size_t row) {
    if (validity_ != nullptr || !children_.empty()) mark_valid(row);
  }

  /// The number must fit the type.
  void set_integer(std::size_t row, std::int64_t number) {
    switch (width_) {
      case 8:
        return store(row, number);
      case 4:
        return store(row, static_cast<std::int32_t>(number));
      case 2:
        return store(row, static_cast<std::int16_t>(number));
      default:
        return store(row, static_cast<std::int8_t>(number));
    }
  }

  void set_real(std::size_t row, double number) {
    width_ == 8 ? store(row, number) : store(row, static_cast<float>(number));
  }

  void set_unscaled(std::size_t row, Int128 number) {
    if (width_ < 16) return set_integer(row, static_cast<std::int64_t>(number));
    store(row, duckdb_hugeint{static_cast<std::uint64_t>(number), static_cast<std::int64_t>(number >> 64)});
  }

  /// Copies the bytes, which must be well-formed UTF-8 unless the column is BINARY.
  void set_text(std::size_t row, std::string_view text) {
    auto& short_text = static_cast<duckdb_string_t*>(data_)[row].value.inlined;
    if (text.size() > sizeof short_text.inlined) {
      return duckdb_unsafe_vector_assign_string_element_len(vector_, row, text.data(), text.size());
    }
    short_text = {static_cast<std::uint32_t>(text.size()), {}};
    text.copy(static_cast<char*>(short_text.inlined), text.size());
  }

  /// Makes the row an empty array or map. Only the row that was begun last can grow.
  void begin_items(std::size_t row) { store(row, duckdb_list_entry{item_count_, 0}); }
  /// Adds an element or entry, and returns its row in the children.
  std::size_t add_item(std::size_t row);
  /// Takes back the item that was added last.
  void drop_item(std::size_t row);
  /// As in ColumnReader. Every field of a struct or union must be set.
  ColumnWriter& child(std::size_t index) { return children_[index]; }

  void set_value(std::size_t row, const Value& value);

 private:
  template <typename T>
  void store(std::size_t row, T value) {
    static_cast<T*>(data_)[row] = value;
  }
  void mark_valid(std::size_t row);
  /// Writes zero, or an empty value.
  void blank(std::size_t row);
  /// Finds the vector's memory again after it has grown.
  void refresh();

  duckdb_vector vector_;
  const Type* type_;
  std::size_t width_;
  void* data_ = nullptr;
  std::uint64_t* validity_ = nullptr;
  std::vector<ColumnWriter> children_;
  std::size_t item_count_ = 0;
  std::size_t item_capacity_ = 0;
};

/// Some rows of some columns, whose memory belongs to another object.
struct RowsView {
  std::span<const ColumnReader> columns;
  std::size_t size = 0;
};

}  // namespace dipper::formats
