// Sets and drops masks and row filters.
#include <fmt/format.h>

#include <algorithm>

#include "engine/translation.h"
#include "hiveql/printer.h"
#include "statements/statements.h"
#include "tables/folder/file_tables.h"
#include "tables/policy/field_ids.h"
#include "tables/policy/grants.h"

namespace dipper::statements {

Result run(const ReadScope& scope, const hiveql::SetMask& set) {
  const catalog::Table table = scope.names.require_table(set.table);
  if (table.temporary) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` is temporary, so nobody else can see it", table.name),
                set.table.position);
  }
  if (!set.expression) {
    scope.stores.transact([&] {
      follow_renamed_columns(scope, table);
      if (std::ranges::count(scope.catalog.masks().list(table.id), set.column, &catalog::Mask::column) == 0) {
        scope.context.notice(set.column.empty() ? "there is no row filter to drop" : "there is no mask to drop");
      }
      scope.catalog.masks().remove(table.id, set.column);
    });
    return {};
  }
  const std::vector<Field> columns = all_fields(scope, table);
  if (!set.column.empty()) engine::columns_named({set.column}, columns, 0);
  catalog::Mask mask{table.id,
                     set.column,
                     hiveql::print(*set.expression),
                     scope.context.database,
                     scope.context.identity.user,
                     set.except,
                     scope.context.identity.role};
  tables::record_field_ids(mask, field_ids_of(scope, table));
  scope.stores.transact([&] {
    if (scope.names.require_table(set.table).id != table.id) throw tables::changed_meanwhile(table);
    for (const std::string& principal : mask.except) require_principal(scope, principal);
    follow_renamed_columns(scope, table);
    scope.catalog.masks().put(mask);
    // Only now can a policy that reaches itself through a subquery be seen.
    engine::check_policy(scope.policies.policy_with(table, {security::rule_of(mask)}, scope.dialect.user), columns,
                         scope.binder);
  });
  return {};
}

}  // namespace dipper::statements
