#include "scan/subject.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace dipper::scan {
namespace {

formats::Projection along(const Type& type, const std::vector<std::span<const Step>>& paths) {
  const bool is_whole = paths.empty() || std::ranges::any_of(paths, [](auto path) { return path.empty(); });
  if (is_whole || type.kind == Kind::Union) return formats::Projection::whole();
  const bool is_map = type.kind == Kind::Map;
  // U+FFFD can come from any malformed bytes, so a decoder would not know such a key by them.
  const auto has_key = [](std::span<const Step> path) {
    return path[0].key && path[0].key->find("\uFFFD") == std::string::npos;
  };
  const bool has_keys = is_map && type.key().kind == Kind::String && std::ranges::all_of(paths, has_key);
  formats::Projection projection;
  std::map<std::size_t, std::vector<std::span<const Step>>> below;
  if (is_map) below[0] = {};
  for (const std::span<const Step> path : paths) {
    if (has_keys) projection.keys.insert(*path[0].key);
    if (path[0].field != Step::kNoField) below[is_map ? 1 : path[0].field].push_back(path.subspan(1));
  }
  for (const auto& [field, rests] : below) projection.children[field] = along(type.fields[field].type, rests);
  return projection;
}

}  // namespace

formats::Projection projection_of(std::size_t column, std::span<const Subject> subjects, const Table& table) {
  std::vector<std::span<const Step>> paths;
  for (const Subject& subject : subjects) {
    if (subject.column == column && column < table.declared_count()) paths.emplace_back(subject.path);
  }
  return along(table.columns()[column].type, paths);
}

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
