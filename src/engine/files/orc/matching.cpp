#include "engine/files/orc/matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/files/parquet/declared_column.h"
#include "settings/orc.h"

namespace dipper::engine::duck::orcfile {
namespace {

using Paths = std::vector<FieldPath>;

StoredNames names_in(const StoredColumn& structure) {
  std::vector<std::string> names;
  for (const StoredColumn& field : structure.parts) names.push_back(field.name);
  return StoredNames(std::move(names));
}

/// Hive before 2.0 called the columns `_col0`, `_col1` and so on.
bool has_no_names(const StoredColumn& root) {
  return std::ranges::all_of(root.parts, [](const StoredColumn& column) {
    return column.name.starts_with("_col") && parse_number<std::uint32_t>(column.name.substr(4));
  });
}

/// How many levels of structs are matched by position, counted from the root.
std::int64_t positional_levels(const lake::Layout& layout, const StoredColumn& root) {
  const Properties& properties = layout.definition.properties;
  const bool is_by_position = settings::kOrcByPosition.read(properties) || has_no_names(root);
  return is_by_position ? settings::kOrcPositionLevels.read(properties) : 0;
}

/// The changes of a scalar type that Hive reads.
bool converts(const Type& from, const Type& to) {
  if (from.kind == to.kind || from.is_text() || to.is_text()) return true;
  if (from.kind == Kind::Binary || to.kind == Kind::Binary) return false;
  return (from.kind != Kind::Date && to.kind != Kind::Date) || (from.is_time() && to.is_time());
}

/// What is wanted of a part of a nested value.
Paths within(const Paths& wanted, const Type& type, std::size_t part) {
  const bool is_whole = type.kind == Kind::Union || (type.kind == Kind::Map && part == 0);
  if (is_whole || std::ranges::any_of(wanted, &FieldPath::empty)) return Paths(1);
  Paths inner;
  for (const FieldPath& path : wanted) {
    if (type.kind != Kind::Struct || path[0] == part) inner.emplace_back(path.begin() + 1, path.end());
  }
  return inner;
}

class Matcher {
 public:
  Matcher(const lake::Table& table, const std::string& path, const StoredColumn& root)
      : table_(table),
        layout_(table.layout()),
        path_(utf8::repair(path)),
        root_(root),
        positional_levels_(positional_levels(layout_, root)) {}

  std::vector<Match> match_all(const std::vector<Paths>& wanted) {
    const StoredNames names = names_in(root_);
    std::vector<Match> matches;
    std::set<const StoredColumn*> declared;
    for (const Field& column : layout_.columns) {
      column_ = &column;
      const Paths& paths = wanted[matches.size()];
      const bool is_needed = !paths.empty() || table_.is_exact();
      stored_ = is_needed ? find(root_, names, column, matches.size(), 0) : nullptr;
      declared.insert(stored_);
      matches.push_back(match(stored_, column.type, paths, 1));
    }
    for (const StoredColumn& stored : root_.parts) {
      const auto is_it = [&](const Field& key) { return equals_ignoring_case(key.name, stored.name); };
      if (!declared.contains(&stored) && std::ranges::none_of(layout_.keys, is_it)) refuse_dropping(stored.name);
    }
    return matches;
  }

 private:
  [[nodiscard]] const StoredColumn* find(const StoredColumn& structure, const StoredNames& names, const Field& field,
                                         std::size_t place, int level) const {
    if (level < positional_levels_) return place < structure.parts.size() ? &structure.parts[place] : nullptr;
    const std::vector<std::size_t> found = names.matching(field.name);
    if (found.size() <= 1) return found.empty() ? nullptr : &structure.parts[found[0]];
    if (level > 0) throw DeclaredColumn{layout_.name, *column_, path_}.ambiguous(field.name, names.listed(found));
    throw Error(ErrorCode::BadRecord,
                fmt::format("the column `{}` could be any of {} in {}", field.name, names.listed(found), path_),
                Hint{"declare the columns in the file's order, and run " +
                     matching_by_position(layout_, settings::kOrcByPosition.key)});
  }

  [[nodiscard]] Match match(const StoredColumn* stored, const Type& type, const Paths& wanted, int level) const {
    if (stored == nullptr || wanted.empty()) return {.type = &type};
    check(*stored, type);
    Match result{stored, &type};
    const StoredNames names = names_in(*stored);
    std::set<const StoredColumn*> declared;
    for (const Field& field : type.fields) {
      const std::size_t place = result.parts.size();
      const StoredColumn* part = place < stored->parts.size() ? &stored->parts[place] : nullptr;
      if (type.kind == Kind::Struct) part = find(*stored, names, field, place, level);
      declared.insert(part);
      result.parts.push_back(match(part, field.type, within(wanted, type, place), level + 1));
    }
    for (const StoredColumn& part : stored->parts) {
      if (!declared.contains(&part)) refuse_dropping(column_->name);
    }
    return result;
  }

  void check(const StoredColumn& stored, const Type& type) const {
    if (stored.is_encrypted) {
      throw Error(ErrorCode::Unsupported, fmt::format("the column `{}` is encrypted in {}", column_->name, path_),
                  Hint{"Dipper cannot decrypt ORC: leave the column out of the query"});
    }
    const Type own = stored.type();
    const bool has_every_type = own.kind != Kind::Union || own.fields.size() <= type.fields.size();
    if (own.is_nested() || type.is_nested() ? own.kind == type.kind && has_every_type : converts(own, type)) return;
    throw Error(ErrorCode::WrongType,
                fmt::format("the column `{}` is {} in {}, which cannot be read as {}", column_->name,
                            stored_->type().name(), path_, column_->type.name()),
                Hint{"declare it with the type that the files have"});
  }

  void refuse_dropping(const std::string& column) const {
    if (table_.is_exact()) throw undeclared_loss(layout_, path_, column);
  }

  const lake::Table& table_;
  const lake::Layout& layout_;
  std::string path_;
  const StoredColumn& root_;
  std::int64_t positional_levels_;
  /// The column that is being matched, as the table declares it and as the file stores it.
  const Field* column_ = nullptr;
  const StoredColumn* stored_ = nullptr;
};

}  // namespace

std::vector<Match> match_columns(const lake::Table& table, const std::string& path, const StoredColumn& root,
                                 const std::vector<std::vector<FieldPath>>& wanted) {
  return Matcher(table, path, root).match_all(wanted);
}

bool has_declared_column(const lake::Layout& layout, const StoredColumn& root) {
  if (root.parts.empty()) return false;
  const StoredNames names = names_in(root);
  const auto is_stored = [&](const Field& column) { return !names.matching(column.name).empty(); };
  return positional_levels(layout, root) > 0 || std::ranges::any_of(layout.columns, is_stored);
}

Error no_declared_column(const lake::Layout& layout, const std::string& path, const StoredColumn& root) {
  return none_declared(layout, utf8::repair(path), names_in(root), settings::kOrcByPosition.key);
}

}  // namespace dipper::engine::duck::orcfile
