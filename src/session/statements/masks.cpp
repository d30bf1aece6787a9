// Sets and drops masks and row filters.
#include <fmt/format.h>

#include <algorithm>

#include "engine/translation.h"
#include "hiveql/printer.h"
#include "session/statements/grants.h"
#include "session/statements/statements.h"
#include "session/tables/file_tables.h"

namespace dipper::session {

Result run(State& state, const hiveql::SetMask& set) {
  const catalog::Table table = state.require_table(set.table);
  if (table.temporary) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("`{}` is temporary, so nobody else can see it", table.name),
                set.table.position);
  }
  if (!set.expression) {
    if (std::ranges::count(state.catalog.masks(table.id), set.column, &catalog::Mask::column) == 0) {
      state.notice(set.column.empty() ? "there is no row filter to drop" : "there is no mask to drop");
    }
    state.catalog.remove_mask(table.id, set.column);
    return {};
  }
  const std::vector<Field> columns = all_fields(state, table);
  if (!set.column.empty()) engine::columns_named({set.column}, columns, 0);
  const catalog::Mask mask{table.id,           set.column,          hiveql::print(*set.expression),
                           state.database,     state.access.user(), set.except,
                           state.access.role()};
  state.transact([&] {
    if (state.require_table(set.table).id != table.id) throw changed_meanwhile(table);
    for (const std::string& principal : mask.except) require_principal(state, principal);
    state.catalog.put_mask(mask);
    // Only now can a policy that reaches itself through a subquery be seen.
    engine::check_policy(state.access.policy_with(table, {security::rule_of(mask)}, state.dialect.user), columns, state);
  });
  return {};
}

}  // namespace dipper::session
