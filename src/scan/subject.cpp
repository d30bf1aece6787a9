#include "scan/subject.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace dipper::scan {

Subject Subject::headers(const Table& table, std::optional<std::string> name) {
  return {table.index_of(Metadata::Headers), {{.key = std::move(name)}, {.field = 1}}};
}

const Type& Subject::type(const Table& table) const {
  const Type* type = &table.columns()[column].type;
  for (const Step& step : path) type = type->kind == Kind::Map ? &type->value() : &type->fields[step.field].type;
  return *type;
}

bool Subject::covers(const Subject& other) const {
  return column == other.column && std::ranges::equal(path, other.path, [](const Step& own, const Step& theirs) {
           return own.field == theirs.field && (!own.key || own.key == theirs.key);
         });
}

std::int64_t rank_of(const formats::ColumnReader& column, std::size_t row) {
  if (column.type().is_floating()) return rank_of(column.real(row));
  if (column.type().kind != Kind::Decimal) return column.integer(row);
  return static_cast<std::int64_t>(std::clamp<Int128>(column.decimal(row).unscaled, INT64_MIN, INT64_MAX));
}

std::int64_t rank_of(double number) {
  if (std::isnan(number)) return INT64_MAX;
  const auto magnitude = std::bit_cast<std::int64_t>(std::abs(number));
  return number < 0 ? -magnitude : magnitude;
}

}  // namespace dipper::scan
