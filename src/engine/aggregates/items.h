#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <string_view>
#include <vector>

#include "engine/aggregates/arena.h"
#include "engine/aggregates/encoding.h"

/// The four forms in which states hold values. An object reads the rows of one column that are not NULL, and the items
/// that it gives last as long as the object and the column, unless they are kept. Hashes are the same in every process.
namespace dipper::engine {

/// Whatever is stored as an integer of up to 64 bits.
struct IntegerItems {
  using Item = std::int64_t;

  IntegerItems(const formats::ColumnReader& of, std::size_t /*rows*/) : column(of) {}
  Item operator[](std::size_t row) const { return column.integer(row); }

  static Item keep(Item item, Arena& /*arena*/) { return item; }
  static std::uint64_t hash(Item item) { return XXH3_64bits(&item, sizeof item); }
  static bool same(Item left, Item right) { return left == right; }
  static void write(Item item, formats::ColumnWriter& result, std::size_t row) { result.set_integer(row, item); }

  const formats::ColumnReader& column;
};

/// All NaNs are the same, and so are both zeros.
struct RealItems {
  using Item = double;

  RealItems(const formats::ColumnReader& of, std::size_t /*rows*/) : column(of) {}
  Item operator[](std::size_t row) const { return column.real(row); }

  static Item keep(Item item, Arena& /*arena*/) { return item; }
  static std::uint64_t hash(Item item) {
    return IntegerItems::hash(static_cast<std::int64_t>(ordered_bits(item == 0 ? 0.0 : item)));
  }
  static bool same(Item left, Item right) { return left == right || (std::isnan(left) && std::isnan(right)); }
  static void write(Item item, formats::ColumnWriter& result, std::size_t row) { result.set_real(row, item); }

  const formats::ColumnReader& column;
};

/// Text and BINARY.
struct TextItems {
  using Item = std::string_view;

  TextItems(const formats::ColumnReader& of, std::size_t /*rows*/) : column(of) {}
  Item operator[](std::size_t row) const { return column.text(row); }

  static Item keep(Item item, Arena& arena) {
    char* copy = arena.allocate<char>(item.size());
    return {copy, item.copy(copy, item.size())};
  }
  static std::uint64_t hash(Item item) { return XXH3_64bits(item.data(), item.size()); }
  static bool same(Item left, Item right) { return left == right; }
  static void write(Item item, formats::ColumnWriter& result, std::size_t row) { result.set_text(row, item); }

  const formats::ColumnReader& column;
};

/// Values of any other type.
class EncodedItems {
 public:
  using Item = std::string_view;

  EncodedItems(const formats::ColumnReader& column, std::size_t rows) : starts_(rows + 1) {
    for (std::size_t row = 0; row < rows; ++row) {
      encode_value(column, row, bytes_);
      starts_[row + 1] = bytes_.size();
    }
  }
  Item operator[](std::size_t row) const { return bytes_.view().substr(starts_[row], starts_[row + 1] - starts_[row]); }

  static Item keep(Item item, Arena& arena) { return TextItems::keep(item, arena); }
  static std::uint64_t hash(Item item) { return TextItems::hash(key_of_encoding(item)); }
  static bool same(Item left, Item right) { return key_of_encoding(left) == key_of_encoding(right); }
  static void write(Item item, formats::ColumnWriter& result, std::size_t row) { decode_value(item, result, row); }

 private:
  Buffer bytes_;
  std::vector<std::size_t> starts_;
};

/// Calls `use` with the form for values of the type as its template argument.
template <typename Use>
auto with_items_of(const Type& type, Use use) {
  const std::size_t width = formats::storage_width(type);
  if (type.is_nested() || width > sizeof(std::int64_t)) return use.template operator()<EncodedItems>();
  if (type.is_floating()) return use.template operator()<RealItems>();
  return width > 0 ? use.template operator()<IntegerItems>() : use.template operator()<TextItems>();
}

/// Writes the items to the elements from `first` on, of a column of arrays.
template <typename Items>
void write_elements(std::span<const typename Items::Item> items, formats::ColumnWriter& result, std::size_t first) {
  formats::ColumnWriter& elements = result.child(0);
  for (std::size_t index = 0; index < items.size(); ++index) {
    prefetch_after(items, index);
    Items::write(items[index], elements, first + index);
  }
}

/// Makes the row an array of the items.
template <typename Items>
void write_array(std::span<const typename Items::Item> items, formats::ColumnWriter& result, std::size_t row) {
  write_elements<Items>(items, result, result.set_items(row, items.size()));
}

}  // namespace dipper::engine
