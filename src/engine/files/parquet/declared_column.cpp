#include "engine/files/parquet/declared_column.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "hiveql/printer.h"

namespace dipper::engine::duck {
namespace {

/// `table` is a name as messages show it, with or without its database.
std::string alter_table(std::string_view table) {
  std::vector<std::string> parts;
  std::ranges::transform(split(table, '.'), std::back_inserter(parts), hiveql::quote_name);
  return "ALTER TABLE " + join(parts, ".");
}

}  // namespace

StoredNames::StoredNames(std::vector<std::string> names) : names_(std::move(names)) {
  for (const std::string& name : names_) by_lower_case_.emplace(lower(name), by_lower_case_.size());
}

std::vector<std::size_t> StoredNames::matching(const std::string& name) const {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> others;
  for (auto [each, end] = by_lower_case_.equal_range(lower(name)); each != end; ++each) {
    (names_[each->second] == name ? exact : others).push_back(each->second);
  }
  return exact.empty() ? others : exact;
}

std::string StoredNames::listed(const std::vector<std::size_t>& places) const {
  constexpr std::size_t kMostShown = 30;
  std::vector<std::string> shown;
  for (const std::size_t place : places | std::views::take(kMostShown)) {
    shown.push_back(hiveql::quote_name(utf8::repair(names_[place])));
  }
  return join(shown, ", ") +
         (places.size() > kMostShown ? fmt::format(" and {} more", places.size() - kMostShown) : "");
}

Error DeclaredColumn::unfit(std::string_view value, const Place& place, const Type& wider) const {
  Type widened = column.type;
  Type* part = &widened;
  for (const std::size_t index : place) part = &part->fields.at(index).type;
  const Type declared = std::exchange(*part, wider);
  return {ErrorCode::BadRecord,
          fmt::format("cannot read {}: the column `{}` holds {}, which does not fit {}", path, column.name, value,
                      declared.name()),
          Hint{fmt::format("give the column a wider type: {0} CHANGE {1} {1} {2}", alter_table(table),
                           hiveql::quote_name(column.name), hiveql::print(widened))}};
}

Error DeclaredColumn::loss() const {
  return {ErrorCode::InvalidArgument,
          fmt::format("rewriting {} would change values of the column `{}`, which `{}` declares as {}", path,
                      column.name, table, column.type.name()),
          Hint{"nothing was written: declare the type that the files have, which for instants is TIMESTAMP WITH LOCAL "
               "TIME ZONE; or accept the values as they read, such as without nanoseconds, with INSERT OVERWRITE"}};
}

Error DeclaredColumn::ambiguous(std::string_view field, std::string_view fields) const {
  return {ErrorCode::BadRecord,
          fmt::format("the field `{}` of the column `{}` could be any of {} in {}", field, column.name, fields, path),
          Hint{"a table's names have no letter case: leave the field out, or rewrite the file with distinct names"}};
}

std::string matching_by_position(const lake::Layout& layout, std::string_view property) {
  return fmt::format("{} SET TBLPROPERTIES ('{}' = 'true')", alter_table(layout.name), property);
}

Error undeclared_loss(const lake::Layout& layout, const std::string& path, const std::string& column) {
  return {
      ErrorCode::InvalidArgument,
      fmt::format("rewriting {} would lose what `{}` does not declare of the column `{}`", path, layout.name, column),
      Hint{"declare all of the files' columns and fields first, with ALTER TABLE; or drop them for good, with "
           "INSERT OVERWRITE"}};
}

Error none_declared(const lake::Layout& layout, const std::string& path, const StoredNames& stored,
                    std::string_view property) {
  const auto listed = [](const StoredNames& names) {
    std::vector<std::size_t> places(names.all().size());
    std::iota(places.begin(), places.end(), 0);
    return names.listed(places);
  };
  return {ErrorCode::BadRecord,
          fmt::format("none of the columns of `{}` ({}) is in any file that the statement reads; {} has {}",
                      layout.name, listed(StoredNames(names_of(layout.columns))), path, listed(stored)),
          Hint{"declare the columns under those names, or match them by position: " +
               matching_by_position(layout, property)}};
}

}  // namespace dipper::engine::duck
