#pragma once

#include <boost/endian/conversion.hpp>
#include <duckdb.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "common/types/type.h"
#include "common/types/value.h"
#include "formats/projection.h"

/// Hive's values in DuckDB's vectors. Each is stored as Value describes it. A DECIMAL takes the narrowest integer that
/// holds its precision, and a struct's fields are named f0, f1 and so on, because DuckDB ignores their letter case.
namespace dipper::formats {

/// The most rows in one vector.
inline constexpr std::size_t kBatchRows = 2048;

/// The size in bytes of one number of this type, or 0 if the type is not stored as a number.
std::size_t storage_width(const Type& type);

/// Reads a flat vector, or a constant vector, whose single value then appears in every row. The vector and the type
/// must outlive the reader.
class ColumnReader {
 public:
  ColumnReader(duckdb_vector vector, const Type& type, bool constant = false);

  [[nodiscard]] const Type& type() const { return *type_; }
  [[nodiscard]] duckdb_vector vector() const { return vector_; }

  [[nodiscard]] bool is_constant() const { return row_mask_ == 0; }
  [[nodiscard]] bool may_hold_null() const { return validity_ != nullptr; }
  /// As `storage_width` gives it.
  [[nodiscard]] std::size_t width() const { return width_; }
  /// The stored numbers, for a loop over all rows. A constant vector has only one, and a NULL's is arbitrary.
  template <typename Number>
  [[nodiscard]] const Number* numbers() const {
    return static_cast<const Number*>(data_);
  }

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
  /// Children are indexed as in `Type::fields`, except that a union's tag comes before its alternatives.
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

  /// Makes the struct fields that lie outside the projection NULL in every row, whatever is written to them. Call it
  /// before writing. The projection must outlive the writer.
  void project(const Projection& projection);
  /// False for a field outside the projection, which a decoder should skip.
  [[nodiscard]] bool is_read() const { return projection_ != nullptr; }
  [[nodiscard]] const Projection& projection() const { return *projection_; }

  void set_null(std::size_t row) {
    if (validity_ == nullptr || !children_.empty()) return set_null_deeply(row);
    validity_[row / 64] &= ~(std::uint64_t{1} << (row % 64));
  }
  /// Undoes `set_null`, so that the row can be written again.
  void reopen(std::size_t row) {
    if ((validity_ != nullptr || !children_.empty()) && is_read()) mark_valid(row);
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
    if (text.size() > sizeof short_text.inlined) return set_long_text(row, text);
    short_text = {static_cast<std::uint32_t>(text.size()), {}};
    text.copy(static_cast<char*>(short_text.inlined), text.size());
  }

  /// As `set_text`, but kReadPadding readable bytes must follow the text. Avoids a branch on a short text's size.
  [[gnu::always_inline]] void set_padded_text(std::size_t row, std::string_view text) {
    struct Short {
      std::uint32_t size;
      std::uint32_t head;
      std::uint64_t tail;
    };
    static constexpr std::array<std::uint32_t, 6> kMasks{UINT32_MAX, UINT32_MAX, UINT32_MAX, 0, 0, 0};
    constexpr std::size_t kShort = 12;
    if (text.size() > kShort) return set_long_text(row, text);
    const auto* const bytes = reinterpret_cast<const unsigned char*>(text.begin());
    const auto* const mask = reinterpret_cast<const unsigned char*>(kMasks.data()) + kShort - text.size();
    using boost::endian::load_little_u32, boost::endian::load_little_u64;
    store(row, Short{static_cast<std::uint32_t>(text.size()), load_little_u32(bytes) & load_little_u32(mask),
                     load_little_u64(bytes + 4) & load_little_u64(mask + 4)});
  }

  /// As `set_text`, but points to a long text instead of copying it. The bytes must live as long as the vector's rows.
  void borrow_text(std::size_t row, std::string_view text) {
    auto& stored = static_cast<duckdb_string_t*>(data_)[row].value;
    if (text.size() <= sizeof stored.inlined.inlined) return set_text(row, text);
    stored.pointer.length = text.size();
    text.copy(static_cast<char*>(stored.pointer.prefix), sizeof stored.pointer.prefix);
    stored.pointer.ptr = const_cast<char*>(&text.front());  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  }

  /// The stored numbers, for a loop over all rows.
  template <typename Number>
  Number* numbers() {
    return static_cast<Number*>(data_);
  }

  /// Makes the row an empty array or map. Only the row that was begun last can grow.
  void begin_items(std::size_t row) { store(row, duckdb_list_entry{item_count_, 0}); }
  /// Adds an element or entry, and returns its row in the children.
  std::size_t add_item(std::size_t row);
  /// Makes the row an array or map of `count` items, all of which must then be set. Returns the first one's row in the
  /// children.
  std::size_t set_items(std::size_t row, std::size_t count);
  /// Removes the item that was added last.
  void drop_item(std::size_t row);
  /// Children are indexed as in ColumnReader. Every field of a struct or union that `is_read` must be set.
  ColumnWriter& child(std::size_t index) { return children_[index]; }

  void set_value(std::size_t row, const Value& value);
  /// Copies a row of a column of the same type.
  void set_cell(std::size_t row, const ColumnReader& source, std::size_t source_row);

 private:
  template <typename T>
  void store(std::size_t row, T value) {
    static_cast<T*>(data_)[row] = value;
  }
  void set_long_text(std::size_t row, std::string_view text);
  void set_null_deeply(std::size_t row);
  void mark_valid(std::size_t row);
  void reserve_items(std::size_t count);
  /// Writes zero, or an empty value.
  void blank(std::size_t row);
  /// Reloads the pointers into the vector's memory after the vector has grown.
  void refresh();
  void assign(const Projection* projection);
  /// Sets the first `rows` rows of each unread field to NULL.
  void hide_unread(std::size_t rows);
  std::uint64_t* writable_validity();

  duckdb_vector vector_;
  const Type* type_;
  const Projection* projection_ = &Projection::whole();
  std::size_t width_;
  void* data_ = nullptr;
  std::uint64_t* validity_ = nullptr;
  std::vector<ColumnWriter> children_;
  /// Memory that the vector owns and that no text uses yet.
  std::span<char> spare_;
  std::size_t long_texts_ = 0;
  std::size_t item_count_ = 0;
  std::size_t item_capacity_ = 0;
};

/// Some rows of some columns, whose memory belongs to another object.
struct RowsView {
  std::span<const ColumnReader> columns;
  std::size_t size = 0;
};

}  // namespace dipper::formats
