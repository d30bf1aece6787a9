#include "engine/files/orc/decoder.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"
#include "engine/files/orc/conversion.h"
#include "engine/files/parquet/declared_column.h"

namespace dipper::engine::duck::orcfile {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using duckdb::StructVector;
using duckdb::Vector;
using orc::ColumnVectorBatch;

template <typename Batch>
void copy_numbers(const ColumnVectorBatch& batch, Vector& target, idx_t rows) {
  const auto* numbers = dynamic_cast<const Batch&>(batch).data.data();
  std::memcpy(FlatVector::GetData(target), numbers, rows * sizeof *numbers);
}

/// Stores `value_at(row)` in each row that is not NULL.
template <typename Number>
void compute_numbers(const ColumnVectorBatch& batch, Vector& target, idx_t rows, auto value_at) {
  auto* const numbers = reinterpret_cast<Number*>(FlatVector::GetData(target));
  const char* const present = batch.hasNulls ? batch.notNull.data() : nullptr;
  for (idx_t row = 0; row < rows; ++row) {
    numbers[row] = present == nullptr || present[row] != 0 ? static_cast<Number>(value_at(row)) : Number(0);
  }
}

void decode_decimals(const ColumnVectorBatch& batch, const Type& type, Vector& target, idx_t rows) {
  constexpr const char* kTooLong = "a decimal in it has more digits than its type";
  const Int128 limit = power_of_ten(type.precision);
  if (const auto* wide = dynamic_cast<const orc::Decimal128VectorBatch*>(&batch)) {
    return compute_numbers<duckdb::hugeint_t>(batch, target, rows, [&](idx_t row) {
      const orc::Int128& number = wide->values[row];
      const Int128 whole = (Int128{number.getHighBits()} << 64) | number.getLowBits();
      expect(whole > -limit && whole < limit, kTooLong);
      return duckdb::hugeint_t(number.getHighBits(), number.getLowBits());
    });
  }
  const auto checked = [numbers = dynamic_cast<const orc::Decimal64VectorBatch&>(batch).values.data(),
                        most = static_cast<std::int64_t>(limit - 1)](idx_t row) {
    expect(numbers[row] >= -most && numbers[row] <= most, kTooLong);
    return numbers[row];
  };
  const std::size_t width = formats::storage_width(type);
  if (width == sizeof(std::int16_t)) return compute_numbers<std::int16_t>(batch, target, rows, checked);
  if (width == sizeof(std::int32_t)) return compute_numbers<std::int32_t>(batch, target, rows, checked);
  compute_numbers<std::int64_t>(batch, target, rows, checked);
}

formats::TimeZone writer_zone(const Decoding& decoding) {
  if (decoding.zone.empty()) return decoding.table.layout().zone;
  if (names_utc(decoding.zone)) return {};
  const std::optional<formats::TimeZone> zone = formats::TimeZone::find(decoding.zone);
  if (!zone) throw formats::BadValue(fmt::format("its writer's time zone {} is unknown", excerpt(decoding.zone)));
  return *zone;
}

}  // namespace

ColumnDecoder::ColumnDecoder(const Decoding& decoding, const Field& column, const Match& match,
                             const StoredColumn* parent)
    : decoding_(decoding), column_(column), match_(match), is_column_(parent != nullptr && parent->id == 0) {
  const StoredColumn* const stored = match.stored;
  if (stored == nullptr) return;
  for (std::size_t sibling = 0; parent != nullptr && &parent->parts[sibling] != stored; ++sibling) {
    place_ += decoding.selected[parent->parts[sibling].id] ? 1 : 0;
  }
  for (const Match& part : match.parts) {
    parts_.emplace_back(decoding, column, part, stored->kind == orc::STRUCT ? stored : nullptr);
  }
  if (match.type->is_nested()) return;
  own_ = stored->holds_micros && match.type->is_numeric() ? Kind::BigInt : stored->type();
  if (stored->kind == orc::DECIMAL && stored->precision == 0) own_.scale = decoding.open_scale;
  const bool is_text = own_.is_text();
  if (is_text && (match.type->is_text() || match.type->kind == Kind::Binary)) own_ = *match.type;
  if (is_text || own_.kind == Kind::Binary) texts_.emplace(*stored, own_, is_column_ ? decoding.rows : 0);
  if (stored->kind == orc::TIMESTAMP) clock_.emplace(writer_zone(decoding), decoding.is_julian);
  if (own_.kind == Kind::Instant) clock_.emplace(formats::TimeZone(), decoding.is_julian);
}

void ColumnDecoder::decode_field(const ColumnVectorBatch* structure, Vector& target, idx_t rows) {
  const bool is_stored = match_.stored != nullptr;
  decode(is_stored ? dynamic_cast<const orc::StructVectorBatch&>(*structure).fields[place_] : nullptr, target, rows);
}

void ColumnDecoder::decode(const ColumnVectorBatch* batch, Vector& target, idx_t rows) {
  if (rows == 0) return;
  if (match_.stored == nullptr) {
    target.Reference(duckdb::Value(target.GetType()));
    if (!is_column_) target.Flatten(rows);
    return;
  }
  const Type& type = *match_.type;
  if (!type.is_nested()) {
    return own_ == type ? decode_scalar(*batch, target, rows) : decode_changed(*batch, target, rows);
  }
  copy_nulls(*batch, target, rows);
  if (type.kind == Kind::Union) return decode_union(dynamic_cast<const orc::UnionVectorBatch&>(*batch), target, rows);
  if (type.kind != Kind::Struct) return decode_items(*batch, target, rows);
  auto field = StructVector::GetEntries(target).begin();
  for (ColumnDecoder& part : parts_) part.decode_field(batch, **field++, rows);
}

void ColumnDecoder::decode_items(const ColumnVectorBatch& batch, Vector& target, idx_t rows) {
  const auto* const map = dynamic_cast<const orc::MapVectorBatch*>(&batch);
  const auto* const list = dynamic_cast<const orc::ListVectorBatch*>(&batch);
  const std::int64_t* const offsets = map != nullptr ? map->offsets.data() : list->offsets.data();
  duckdb::list_entry_t* const entries = ListVector::GetData(target);
  for (idx_t row = 0; row < rows; ++row) {
    expect(offsets[row] <= offsets[row + 1], "an array in it has an impossible length");
    entries[row] = duckdb::list_entry_t(offsets[row], offsets[row + 1] - offsets[row]);
  }
  const auto items = static_cast<idx_t>(offsets[rows]);
  ListVector::Reserve(target, items);
  Vector& child = ListVector::GetEntry(target);
  if (map == nullptr) {
    parts_[0].decode(list->elements.get(), child, items);
  } else {
    parts_[0].decode(map->keys.get(), *StructVector::GetEntries(child)[0], items);
    parts_[1].decode(map->elements.get(), *StructVector::GetEntries(child)[1], items);
  }
  ListVector::SetListSize(target, items);
}

void ColumnDecoder::decode_union(const orc::UnionVectorBatch& batch, Vector& target, idx_t rows) {
  const auto& fields = StructVector::GetEntries(target);
  copy_nulls(batch, *fields[0], rows);
  compute_numbers<std::int8_t>(batch, *fields[0], rows, [&](idx_t row) { return batch.tags[row]; });
  for (std::size_t tag = 0; tag < parts_.size(); ++tag) {
    Vector& alternative = *fields[tag + 1];
    if (tag >= batch.children.size()) {
      parts_[tag].decode(nullptr, alternative, rows);
      continue;
    }
    // The values of this alternative are packed. A NULL follows them, for the rows that have another.
    const idx_t count = batch.children[tag]->numElements;
    Vector packed(alternative.GetType(), count + 1);
    parts_[tag].decode(batch.children[tag], packed, count);
    FlatVector::SetNull(packed, count, true);
    duckdb::SelectionVector places(rows);
    for (idx_t row = 0; row < rows; ++row) {
      const bool is_chosen = (!batch.hasNulls || batch.notNull[row] != 0) && batch.tags[row] == tag;
      places.set_index(row, is_chosen ? batch.offsets[row] : count);
    }
    duckdb::VectorOperations::Copy(packed, alternative, places, rows, 0, 0);
  }
}

void ColumnDecoder::decode_scalar(const ColumnVectorBatch& batch, Vector& target, idx_t rows) {
  if (texts_) {
    const TextDecoder::Changes changes = texts_->decode(batch, target, rows);
    if (changes.is_cut) report_loss();
    if (changes.is_repaired) {
      report_loss("has bytes that are not UTF-8, which read as U+FFFD; a BINARY column gives them as they are");
    }
    return;
  }
  copy_nulls(batch, target, rows);
  if (match_.stored->holds_micros && own_.kind == Kind::Timestamp) {
    const std::int64_t* const micros = dynamic_cast<const orc::LongVectorBatch&>(batch).data.data();
    return compute_numbers<std::int64_t>(batch, target, rows, [&](idx_t row) {
      expect(std::abs(calendar::day_of(micros[row])) < calendar::kMaxDays, "a timestamp in it is out of range");
      return micros[row];
    });
  }
  bool is_whole = true;
  switch (own_.kind) {
    case Kind::Boolean:
    case Kind::TinyInt:
      return copy_numbers<orc::ByteVectorBatch>(batch, target, rows);
    case Kind::SmallInt:
      return copy_numbers<orc::ShortVectorBatch>(batch, target, rows);
    case Kind::Int:
      return copy_numbers<orc::IntVectorBatch>(batch, target, rows);
    case Kind::BigInt:
      return copy_numbers<orc::LongVectorBatch>(batch, target, rows);
    case Kind::Float:
      return copy_numbers<orc::FloatVectorBatch>(batch, target, rows);
    case Kind::Double:
      return copy_numbers<orc::DoubleVectorBatch>(batch, target, rows);
    case Kind::Decimal:
      return decode_decimals(batch, own_, target, rows);
    case Kind::Date: {
      const std::int64_t* const days = dynamic_cast<const orc::LongVectorBatch&>(batch).data.data();
      compute_numbers<std::int32_t>(batch, target, rows, [&, is_julian = decoding_.is_julian](idx_t row) {
        expect(days[row] > -calendar::kMaxDays && days[row] < calendar::kMaxDays, "a date in it is out of range");
        return is_julian ? formats::from_julian(days[row], is_whole) : days[row];
      });
      break;
    }
    default: {
      const auto& times = dynamic_cast<const orc::TimestampVectorBatch&>(batch);
      compute_numbers<std::int64_t>(batch, target, rows, [&, &clock = clock_.value()](idx_t row) {
        return clock.micros(times.data[row], times.nanoseconds[row], is_whole);
      });
    }
  }
  if (!is_whole) report_loss();
}

void ColumnDecoder::decode_changed(const ColumnVectorBatch& batch, Vector& target, idx_t rows) {
  const Type& type = *match_.type;
  const formats::TimeZone& zone = decoding_.table.layout().zone;
  Vector stored(logical_type(own_), rows);
  decode_scalar(batch, stored, rows);
  try {
    if (!convert_stored(stored, own_, target, type, zone, rows)) {
      report_loss(fmt::format("has values of {} that do not fit {}, which read as NULL", own_.name(), type.name()));
    }
  } catch (const Error& failure) {
    if (failure.code() != ErrorCode::Overflow) throw;
    throw failure.within(fmt::format("the column `{}` of {}", column_.name, utf8::repair(decoding_.file.file.path)));
  }
  if (!decoding_.table.is_exact()) return;
  Vector back(stored.GetType(), rows);
  duckdb::SelectionVector changed(rows);
  Vector& converted = target;
  if (!convert_stored(converted, type, back, own_, zone, rows) ||
      duckdb::VectorOperations::DistinctFrom(stored, back, nullptr, rows, &changed, nullptr) > 0) {
    report_loss();
  }
}

void ColumnDecoder::report_loss(std::string_view notice) const {
  const lake::Table& table = decoding_.table;
  if (table.is_exact()) {
    throw DeclaredColumn{table.layout().name, column_, utf8::repair(decoding_.file.file.path)}.loss();
  }
  if (!notice.empty()) table.remark_on(decoding_.file, fmt::format("the column `{}` {}", column_.name, notice));
}

}  // namespace dipper::engine::duck::orcfile
