#include "engine/files/orc/batches.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/strings/utf8.h"
#include "common/types/calendar.h"

namespace dipper::engine::duck::orcfile {
namespace {

using formats::ColumnReader;

/// Stands for a row of a struct that is NULL.
constexpr std::size_t kNull = SIZE_MAX;

void set_size(orc::ColumnVectorBatch& batch, std::size_t rows) {
  batch.resize(rows);
  batch.numElements = rows;
  batch.hasNulls = false;
  std::fill_n(batch.notNull.data(), rows, 1);
}

/// Calls `visit(place, row)` for each place of the batch that is not NULL.
void for_each_value(const std::vector<std::size_t>& rows, const orc::ColumnVectorBatch& batch, auto visit) {
  const char* const present = batch.hasNulls ? batch.notNull.data() : nullptr;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (present == nullptr || present[place] != 0) visit(place, rows[place]);
  }
}

template <typename Batch>
void fill_numbers(const ColumnReader& column, const std::vector<std::size_t>& rows, orc::ColumnVectorBatch& batch) {
  auto* const numbers = dynamic_cast<Batch&>(batch).data.data();
  using Number = std::remove_pointer_t<decltype(numbers)>;
  for_each_value(rows, batch, [&](std::size_t place, std::size_t row) {
    if constexpr (std::is_floating_point_v<Number>) {
      numbers[place] = static_cast<Number>(column.real(row));
    } else {
      numbers[place] = static_cast<Number>(column.integer(row));
    }
  });
}

void fill_decimals(const ColumnReader& column, const std::vector<std::size_t>& rows, orc::ColumnVectorBatch& batch) {
  if (auto* narrow = dynamic_cast<orc::Decimal64VectorBatch*>(&batch)) {
    return for_each_value(rows, batch,
                          [&](std::size_t place, std::size_t row) { narrow->values[place] = column.integer(row); });
  }
  auto& wide = dynamic_cast<orc::Decimal128VectorBatch&>(batch);
  for_each_value(rows, batch, [&](std::size_t place, std::size_t row) {
    const Int128 number = column.decimal(row).unscaled;
    wide.values[place] = orc::Int128(static_cast<std::int64_t>(number >> 64), static_cast<std::uint64_t>(number));
  });
}

/// Sets the offsets of a batch of arrays or maps, and returns the rows of their items.
std::vector<std::size_t> pack_items(const ColumnReader& column, const std::vector<std::size_t>& rows,
                                    orc::DataBuffer<std::int64_t>& offsets) {
  std::vector<std::size_t> items;
  offsets[0] = 0;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const duckdb_list_entry entry = rows[place] == kNull ? duckdb_list_entry{} : column.items(rows[place]);
    for (std::size_t item = 0; item < entry.length; ++item) items.push_back(entry.offset + item);
    offsets[place + 1] = std::ssize(items);
  }
  return items;
}

}  // namespace

bool BatchFiller::fill(std::span<const ColumnReader> columns, std::size_t rows, orc::ColumnVectorBatch& batch) {
  padded_.clear();
  Rows all(rows);
  std::iota(all.begin(), all.end(), 0);
  set_size(batch, rows);
  auto field = dynamic_cast<orc::StructVectorBatch&>(batch).fields.begin();
  for (const ColumnReader& column : columns) fill_column(column, all, **field++);
  return !has_ambiguous_time_;
}

void BatchFiller::fill_column(const ColumnReader& column, const Rows& rows, orc::ColumnVectorBatch& batch) {
  set_size(batch, rows.size());
  char* const present = batch.notNull.data();
  bool has_nulls = false;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const bool is_null = rows[place] == kNull || column.is_null(rows[place]);
    present[place] = is_null ? 0 : 1;
    has_nulls |= is_null;
  }
  batch.hasNulls = has_nulls;
  if (column.type().is_nested()) return fill_nested(column, rows, batch);
  switch (column.type().kind) {
    case Kind::Boolean:
    case Kind::TinyInt:
      return fill_numbers<orc::ByteVectorBatch>(column, rows, batch);
    case Kind::SmallInt:
      return fill_numbers<orc::ShortVectorBatch>(column, rows, batch);
    case Kind::Int:
      return fill_numbers<orc::IntVectorBatch>(column, rows, batch);
    case Kind::BigInt:
    case Kind::Date:
      return fill_numbers<orc::LongVectorBatch>(column, rows, batch);
    case Kind::Float:
      return fill_numbers<orc::FloatVectorBatch>(column, rows, batch);
    case Kind::Double:
      return fill_numbers<orc::DoubleVectorBatch>(column, rows, batch);
    case Kind::Decimal:
      return fill_decimals(column, rows, batch);
    case Kind::Timestamp:
    case Kind::Instant:
      return fill_times(column, rows, dynamic_cast<orc::TimestampVectorBatch&>(batch));
    default:
      return fill_texts(column, rows, dynamic_cast<orc::StringVectorBatch&>(batch));
  }
}

void BatchFiller::fill_times(const ColumnReader& column, const Rows& rows, orc::TimestampVectorBatch& batch) {
  using calendar::kMicrosPerSecond;
  const bool is_instant = column.type().kind == Kind::Instant;
  const std::int64_t shift = is_instant ? 0 : hours_behind_ * calendar::kMicrosPerHour;
  for_each_value(rows, batch, [&](std::size_t place, std::size_t row) {
    const std::int64_t micros = column.integer(row) + shift;
    const bool is_ambiguous = micros < 0 && micros >= calendar::kMicrosPerMilli - kMicrosPerSecond;
    has_ambiguous_time_ |= is_ambiguous && !is_instant;
    // An instant has no zone to move by, so it gets negative nanoseconds, as pyarrow writes them.
    batch.data[place] = is_ambiguous ? 0 : calendar::floor_div(micros, kMicrosPerSecond);
    batch.nanoseconds[place] = (micros - (batch.data[place] * kMicrosPerSecond)) * 1000;
  });
}

void BatchFiller::fill_texts(const ColumnReader& column, const Rows& rows, orc::StringVectorBatch& batch) {
  constexpr std::size_t kMaxCharacterBytes = 4;
  // The library would pad a CHAR too, but would then hash the wrong bytes for a Bloom filter.
  const std::size_t width = column.type().kind == Kind::Char ? column.type().precision : 0;
  char* spare = width > 0 ? padded_.emplace_back(rows.size() * width * kMaxCharacterBytes).data() : nullptr;
  for_each_value(rows, batch, [&](std::size_t place, std::size_t row) {
    std::string_view text = column.text(row);
    if (width > 0) {
      text = utf8::prefix(text, width);
      char* const end = std::fill_n(std::ranges::copy(text, spare).out, width - utf8::length(text), ' ');
      text = {std::exchange(spare, end), end};
    }
    batch.data[place] = const_cast<char*>(text.begin());  // NOLINT(cppcoreguidelines-pro-type-const-cast)
    batch.length[place] = std::ssize(text);
  });
}

void BatchFiller::fill_union(const ColumnReader& column, const Rows& rows, orc::UnionVectorBatch& batch) {
  const std::size_t spare = column.type().fields.size();
  std::vector<Rows> chosen(spare + 1);
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const std::size_t tag = rows[place] == kNull ? spare : column.child(0).integer(rows[place]);
    batch.tags[place] = tag;
    batch.offsets[place] = chosen.at(tag).size();
    chosen[tag].push_back(rows[place]);
  }
  for (std::size_t tag = 0; tag < spare; ++tag) fill_column(column.child(tag + 1), chosen[tag], *batch.children[tag]);
  set_size(*batch.children[spare], chosen[spare].size());
}

void BatchFiller::fill_nested(const ColumnReader& column, Rows rows, orc::ColumnVectorBatch& batch) {
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (batch.notNull[place] == 0) rows[place] = kNull;
  }
  if (auto* list = dynamic_cast<orc::ListVectorBatch*>(&batch)) {
    fill_column(column.child(0), pack_items(column, rows, list->offsets), *list->elements);
  } else if (auto* map = dynamic_cast<orc::MapVectorBatch*>(&batch)) {
    const Rows entries = pack_items(column, rows, map->offsets);
    fill_column(column.child(0), entries, *map->keys);
    fill_column(column.child(1), entries, *map->elements);
  } else if (auto* alternatives = dynamic_cast<orc::UnionVectorBatch*>(&batch)) {
    fill_union(column, rows, *alternatives);
  } else {
    auto field = dynamic_cast<orc::StructVectorBatch&>(batch).fields.begin();
    for (const ColumnReader& child : column.children()) fill_column(child, rows, **field++);
  }
}

}  // namespace dipper::engine::duck::orcfile
