#include "engine/functions/cell.h"

#include <algorithm>

namespace dipper::engine {
namespace {

std::weak_ordering order_nested(const Cell& a, const Cell& b) {
  const std::size_t parts = a.column->children().size();
  std::weak_ordering result = std::weak_ordering::equivalent;
  if (a.type().kind == Kind::Struct || a.type().kind == Kind::Union) {
    for (std::size_t part = 0; part < parts && std::is_eq(result); ++part) result = a.field(part) <=> b.field(part);
    return result;
  }
  for (std::size_t at = 0; at < std::min(a.size(), b.size()) * parts && std::is_eq(result); ++at) {
    result = a.item(at / parts, at % parts) <=> b.item(at / parts, at % parts);
  }
  return std::is_eq(result) ? a.size() <=> b.size() : result;
}

}  // namespace

std::weak_ordering Cell::operator<=>(const Cell& other) const {
  if (is_null() || other.is_null()) return static_cast<int>(other.is_null()) <=> static_cast<int>(is_null());
  if (type().is_floating()) return order(column->real(row), other.column->real(other.row));
  if (column->width() > 0) return order(column->decimal(row), other.column->decimal(other.row));
  return type().is_nested() ? order_nested(*this, other) : order(column->text(row), other.column->text(other.row));
}

std::pair<std::size_t, bool> DistinctCells::add(const Cell& cell) {
  if (const auto known = find(cell)) return {*known, false};
  const std::size_t number = first_.size() + others_.size();
  if (number < decltype(first_)::static_capacity) {
    first_.push_back(cell);
  } else {
    others_.emplace(cell, number);
  }
  return {number, true};
}

std::optional<std::size_t> DistinctCells::find(const Cell& cell) const {
  if (const auto found = std::ranges::find(first_, cell); found != first_.end()) return found - first_.begin();
  const auto found = others_.find(cell);
  return found != others_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace dipper::engine
