#include "engine/files/parquet/reader/text_reader.h"

#include <reader/list_column_reader.hpp>
#include <reader/string_column_reader.hpp>
#include <reader/struct_column_reader.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "common/strings/utf8.h"
#include "formats/vectors/cells.h"

namespace dipper::engine::duck {
namespace {

using duckdb::ColumnReader;
using duckdb::string_t;
using Page = duckdb::shared_ptr<duckdb::ResizeableBuffer>;

/// Like the constructor of string_t, but with copies of a fixed size. `readable` bytes follow `bytes`.
void set_string(string_t& string, const char* bytes, std::uint32_t size, std::size_t readable) {
  constexpr std::size_t kInline = string_t::INLINE_LENGTH;
  if (size > kInline || readable < kInline) {
    string = string_t(bytes, size);
    return;
  }
  const auto first_bits = [](std::uint32_t count) {
    return count >= 8 ? UINT64_MAX : (std::uint64_t{1} << (8 * count)) - 1;
  };
  // The length lies before the bytes, in the page as in a string_t.
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), bytes - sizeof size, sizeof words);
  words[0] &= first_bits(size + 4);
  words[1] &= first_bits(std::max(size, 4U) - 4);
  string = std::bit_cast<string_t>(words);
}

class TextReader final : public duckdb::StringColumnReader {
 public:
  TextReader(const duckdb::ParquetReader& file, const duckdb::ParquetColumnSchema& column,
             const std::function<void()>& on_repair)
      : StringColumnReader(file, column), on_repair_(on_repair) {}

 protected:
  using StringColumnReader::Plain;
  void Plain(Page& page, std::uint8_t* defines, idx_t count, idx_t offset, duckdb::Vector& result) override {
    ReferenceBlock(*(result_ = &result), page);
    if (take_all(*page, defines, offset, offset + count)) return;
    PlainTemplated<string_t, Conversion>(*page, defines, count, offset, result);
  }

  void PlainSelect(Page& page, std::uint8_t* defines, idx_t count, duckdb::Vector& result,
                   const duckdb::SelectionVector& selection, idx_t selected) override {
    ReferenceBlock(*(result_ = &result), page);
    if (selected > count / 4 && take_all(*page, defines, 0, count)) return;
    PlainSelectTemplated<string_t, Conversion>(*page, defines, count, result, selection, selected);
  }

 private:
  struct Conversion : duckdb::StringParquetValueConversion {
    template <bool IsChecked>
    static string_t PlainRead(duckdb::ByteBuffer& page, ColumnReader& reader) {  // NOLINT(*-identifier-naming)
      return static_cast<TextReader&>(reader).take(page);
    }
  };

  /// Takes strings from the page, and checks them as one text together with the lengths between them. If that does not
  /// show that each is UTF-8, returns false and leaves the page as it was.
  bool take_all(duckdb::ByteBuffer& page, const std::uint8_t* defines, idx_t begin, idx_t end) {
    constexpr std::uint32_t kBeyondAscii = 0x80808080;
    if (fixed_width_string_length > 0) return false;
    auto* strings = duckdb::FlatVector::GetData<string_t>(*result_);
    const std::string_view whole(duckdb::const_char_ptr_cast(page.ptr), page.len);
    const idx_t defined = MaxDefine();
    std::size_t at = 0;
    std::size_t unchecked = 0;
    for (idx_t row = begin; row < end; ++row) {
      if (defines != nullptr && defines[row] != defined) {
        duckdb::FlatVector::SetNull(*result_, row, true);
        continue;
      }
      if (whole.size() - at < sizeof(std::uint32_t)) return false;
      const auto size = duckdb::Load<std::uint32_t>(page.ptr + at);
      // Such a length could complete a character that the last string left open.
      if ((size & kBeyondAscii) != 0) {
        if (!formats::is_utf8(whole.substr(unchecked, at - unchecked))) return false;
        unchecked = at + sizeof size;
      }
      at += sizeof size;
      if (whole.size() - at < size) return false;
      set_string(strings[row], whole.data() + at, size, whole.size() - at);
      at += size;
    }
    if (!formats::is_utf8(whole.substr(unchecked, at - unchecked))) return false;
    page.unsafe_inc(at);
    return true;
  }

  string_t take(duckdb::ByteBuffer& page) {
    const std::uint32_t size = fixed_width_string_length > 0 ? fixed_width_string_length : page.read<std::uint32_t>();
    const char* bytes = duckdb::const_char_ptr_cast(page.ptr);
    page.inc(size);
    return formats::is_utf8({bytes, size}) ? string_t(bytes, size) : repaired({bytes, size});
  }

  [[gnu::cold]] string_t repaired(std::string_view bytes) {
    if (!std::exchange(has_repaired_, true)) on_repair_();
    return duckdb::StringVector::AddString(*result_, utf8::repair(bytes));
  }

  const std::function<void()>& on_repair_;
  bool has_repaired_ = false;
  /// The vector that is being filled, which owns the repaired strings.
  duckdb::Vector* result_ = nullptr;
};

}  // namespace

duckdb::unique_ptr<ColumnReader> repairing_reader(const duckdb::ParquetReader& file,
                                                  const duckdb::ParquetColumnSchema& column,
                                                  const std::function<void()>& on_repair) {
  if (column.schema_type != duckdb::ParquetColumnSchemaType::COLUMN) return nullptr;
  if (column.type == duckdb::LogicalType::VARCHAR) return duckdb::make_uniq<TextReader>(file, column, on_repair);
  if (column.children.empty()) return ColumnReader::CreateReader(file, column);
  duckdb::vector<duckdb::unique_ptr<ColumnReader>> parts;
  for (const duckdb::ParquetColumnSchema& child : column.children) {
    if (!parts.emplace_back(repairing_reader(file, child, on_repair))) return nullptr;
  }
  if (column.type.id() == duckdb::LogicalTypeId::STRUCT) {
    return duckdb::make_uniq<duckdb::StructColumnReader>(file, column, std::move(parts));
  }
  return duckdb::make_uniq<duckdb::ListColumnReader>(file, column, std::move(parts[0]));
}

}  // namespace dipper::engine::duck
