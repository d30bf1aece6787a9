#include "engine/ipc/flat_table.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace dipper::engine {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::size_t kWord = 8;

template <typename Number>
void put_at(std::string& bytes, std::size_t place, std::size_t value) {
  const auto number = static_cast<Number>(value);
  std::memcpy(&bytes[place], &number, sizeof number);
}

void pad_to_word(std::string& bytes) { bytes.resize((bytes.size() + kWord - 1) / kWord * kWord); }

}  // namespace

void FlatTable::link(std::string& bytes, std::size_t place, const Object& object) {
  pad_to_word(bytes);
  put_at<std::uint32_t>(bytes, place, bytes.size() + object.start - place);
  bytes += object.bytes;
}

FlatTable::Object FlatTable::vector_of(std::size_t count, std::string_view items) {
  Object vector{std::string(kWord, '\0').append(items), kWord - sizeof(std::uint32_t)};
  put_at<std::uint32_t>(vector.bytes, vector.start, count);
  return vector;
}

FlatTable& FlatTable::number(std::size_t field, std::int64_t value) {
  slots_.push_back({field, value});
  return *this;
}

FlatTable& FlatTable::text(std::size_t field, std::string_view value) {
  slots_.push_back({field, 0, vector_of(value.size(), std::string(value) + '\0')});
  return *this;
}

FlatTable& FlatTable::table(std::size_t field, const FlatTable& value) {
  slots_.push_back({field, 0, value.object()});
  return *this;
}

FlatTable& FlatTable::tables(std::size_t field, std::span<const FlatTable> values) {
  Object vector = vector_of(values.size(), std::string(values.size() * sizeof(std::uint32_t), '\0'));
  for (std::size_t index = 0; index < values.size(); ++index) {
    link(vector.bytes, kWord + (index * sizeof(std::uint32_t)), values[index].object());
  }
  slots_.push_back({field, 0, std::move(vector)});
  return *this;
}

FlatTable& FlatTable::structs(std::size_t field, std::span<const std::int64_t> values, std::size_t words) {
  const std::string_view items(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  slots_.push_back({field, 0, vector_of(values.size() / words, items)});
  return *this;
}

/// The table follows its vtable, and gives each field 8 bytes, of which a narrower integer is the first few.
FlatTable::Object FlatTable::object() const {
  constexpr std::size_t kEntry = sizeof(std::uint16_t);
  const std::size_t fields = slots_.empty() ? 0 : std::ranges::max_element(slots_, {}, &Slot::field)->field + 1;
  const std::size_t table_size = kWord * (1 + slots_.size());
  std::string bytes(kEntry * (2 + fields), '\0');
  put_at<std::uint16_t>(bytes, 0, bytes.size());
  put_at<std::uint16_t>(bytes, kEntry, table_size);
  pad_to_word(bytes);
  const std::size_t start = bytes.size();
  bytes.resize(start + table_size);
  put_at<std::int32_t>(bytes, start, start);
  std::size_t offset = kWord;
  for (const Slot& slot : slots_) {
    put_at<std::uint16_t>(bytes, kEntry * (2 + slot.field), offset);
    put_at<std::int64_t>(bytes, start + offset, slot.number);
    if (!slot.object.bytes.empty()) link(bytes, start + offset, slot.object);
    offset += kWord;
  }
  return {std::move(bytes), start};
}

std::string FlatTable::finish() const {
  std::string bytes(kWord, '\0');
  link(bytes, 0, object());
  pad_to_word(bytes);
  return bytes;
}

}  // namespace dipper::engine
