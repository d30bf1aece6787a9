#include "tables/path/united_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/error.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/typing/common_type.h"

namespace dipper::tables {
namespace {

void lower_names(std::vector<Field>& fields, bool are_named, const std::string& path) {
  std::map<std::string, std::string> spellings;
  for (Field& field : fields) {
    lower_names(field.type.fields, field.type.kind == Kind::Struct, path);
    if (!are_named) continue;
    const auto [earlier, is_new] = spellings.try_emplace(lower(utf8::repair(field.name)), field.name);
    if (!is_new) {
      throw Error(ErrorCode::Unsupported,
                  fmt::format("{} has both {} and {}, which are one name in HiveQL", path, excerpt(earlier->second),
                              excerpt(field.name)),
                  Hint{"CREATE EXTERNAL TABLE can give columns other names, and match them by position"});
    }
    field.name = earlier->first;
  }
}

std::optional<Type> holding_numbers(const Type& left, const Type& right) {
  if (left.is_integer() && right.is_integer()) return std::max(left.kind, right.kind);
  if (left.is_floating() || right.is_floating()) return Kind::Double;
  const Type one = engine::decimal_for(left);
  const Type other = engine::decimal_for(right);
  const int scale = std::max(one.scale, other.scale);
  const int whole = std::max(one.precision - one.scale, other.precision - other.scale);
  return Type::decimal(std::min(whole + scale, kMaxPrecision), scale);
}

/// Empty if no type holds the values of both.
std::optional<Type> holding_types(Type left, const Type& right) {
  if (left == right || right.is_void()) return left;
  if (left.is_void()) return right;
  if (left.is_numeric() && right.is_numeric()) return holding_numbers(left, right);
  if (left.is_text() && right.is_text()) return Kind::String;
  if (left.is_time() && right.is_time()) return Kind::Timestamp;
  if (!left.is_nested() || left.kind != right.kind) return std::nullopt;
  for (std::size_t index = 0; index < right.fields.size(); ++index) {
    const Field& field = right.fields[index];
    const std::size_t place = left.kind == Kind::Struct
                                  ? std::ranges::find(left.fields, field.name, &Field::name) - left.fields.begin()
                                  : index;
    if (place == left.fields.size()) left.fields.push_back(field);
    std::optional<Type> both = holding_types(left.fields[place].type, field.type);
    if (!both) return std::nullopt;
    left.fields[place].type = std::move(*both);
  }
  return left;
}

void give_types(std::vector<Field>& fields) {
  for (Field& field : fields) {
    if (field.type.is_void()) field.type = Kind::String;
    give_types(field.type.fields);
  }
}

}  // namespace

void UnitedColumns::add(std::vector<Field> columns, const std::string& path) {
  const std::string shown = utf8::repair(path);
  lower_names(columns, /*are_named=*/true, shown);
  for (Field& column : columns) {
    const auto [place, is_new] = places_.try_emplace(column.name, columns_.size(), shown);
    if (is_new) {
      columns_.push_back(std::move(column));
      continue;
    }
    auto& [index, file] = place->second;
    Type& type = columns_[index].type;
    std::optional<Type> both = holding_types(type, column.type);
    if (!both) {
      throw Error(ErrorCode::WrongType,
                  fmt::format("the column `{}` is {} in {}, but {} in {}", column.name, type.name(), file,
                              column.type.name(), shown),
                  Hint{"read the two kinds of file apart, and put them together with CAST and UNION ALL"});
    }
    if (*both != type) file = shown;
    type = std::move(*both);
  }
}

std::vector<Field> UnitedColumns::columns() const {
  std::vector<Field> all = columns_;
  give_types(all);
  return all;
}

}  // namespace dipper::tables
