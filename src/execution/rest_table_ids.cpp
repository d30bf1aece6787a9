#include "execution/rest_table_ids.h"

#include <fmt/format.h>

#include "common/config/hadoop_settings.h"
#include "common/error.h"

namespace dipper::execution {
namespace {

constexpr const char* kNamespaceMark = "dipper.rest.namespace";

bool has_same_uuid(const catalog::Table& left, const catalog::Table& right) {
  return text_setting(left.properties, kUuidProperty) == text_setting(right.properties, kUuidProperty);
}

}  // namespace

bool RestTableIds::is_namespace(const std::string& database) {
  if (database.find('.') == std::string::npos) return false;
  const std::optional<catalog::Database> row = home_.databases().find(database);
  return row && row->properties.contains(kNamespaceMark);
}

void RestTableIds::add_namespace(const std::string& database) {
  if (home_.databases().find(database)) return;
  home_.transact([&] {
    if (!home_.databases().find(database)) home_.databases().add({database, "", {{kNamespaceMark, "true"}}});
  });
}

std::optional<catalog::Table> RestTableIds::former_row(const catalog::Table& table, bool has_row,
                                                       const IsCurrent& is_current) {
  std::optional<catalog::Table> former;
  for (const catalog::TableLocation& place : home_.tables().located_at(table.location)) {
    if (place.database == table.database && place.table == table.name) continue;
    std::optional<catalog::Table> row = home_.tables().find(place.database, place.table);
    const bool is_masked = !home_.masks().list(place.table_id).empty();
    if (!row || row->kind != catalog::Table::Kind::Iceberg || (has_row && !is_masked)) continue;
    // Any other row is a stored definition of the same files.
    const bool is_of_rest = is_namespace(place.database);
    if (is_of_rest && !has_same_uuid(*row, table)) continue;
    if (is_of_rest && !is_current(*row)) {
      if (!former || is_masked) former = std::move(row);
    } else if (is_masked) {
      throw Error(ErrorCode::Denied,
                  fmt::format("`{}.{}` is the same table as `{}.{}`, which has a mask or a row filter", table.database,
                              table.name, row->database, row->name),
                  Hint{"use that name"});
    }
  }
  return former;
}

std::int64_t RestTableIds::id_of(const catalog::Table& table, const IsCurrent& is_current) {
  std::optional<catalog::Table> row = home_.tables().find(table.database, table.name);
  const bool has_row = row && has_same_uuid(*row, table);
  const std::optional<catalog::Table> former = former_row(table, has_row, is_current);
  if (has_row && !former && row->location == table.location) return row->id;
  catalog::Table stored = table;
  home_.transact([&] {
    row = home_.tables().find(table.database, table.name);
    stored.id = row && has_same_uuid(*row, table) ? row->id : 0;
    if (former) stored.id = former->id;
    // Some programs overwrite a table by dropping it and making it again.
    const auto inherited = row && stored.id == 0 ? home_.masks().list(row->id) : std::vector<catalog::Mask>();
    stored.id = store(stored);
    for (catalog::Mask mask : inherited) {
      mask.table_id = stored.id;
      mask.field_ids.clear();
      home_.masks().put(mask);
    }
  });
  return stored.id;
}

std::int64_t RestTableIds::last_id(const std::string& database, const std::string& name) {
  const std::optional<catalog::Table> row = home_.tables().find(database, name);
  return row ? row->id : 0;
}

std::int64_t RestTableIds::store(const catalog::Table& table) {
  add_namespace(table.database);
  std::optional<catalog::Table> holder = home_.tables().find(table.database, table.name);
  if (holder && holder->id != table.id) {
    // Its table may only have been renamed, and must then not turn up without its masks and grants.
    const bool has_rules =
        !home_.masks().list(holder->id).empty() || !home_.grants().on(catalog::table_object(holder->id)).empty();
    holder->name = fmt::format("{} #{}", holder->name, holder->id);
    has_rules ? static_cast<void>(home_.tables().put(*holder)) : home_.tables().remove(holder->id);
  }
  return home_.tables().put({.id = table.id,
                             .database = table.database,
                             .name = table.name,
                             .kind = catalog::Table::Kind::Iceberg,
                             .properties = {{kUuidProperty, text_setting(table.properties, kUuidProperty)}},
                             .location = table.location});
}

}  // namespace dipper::execution
