// OPTIMIZE TABLE and EXPIRE_SNAPSHOTS.
#include "statements/statements.h"

namespace dipper::statements {

Result run(const WriteScope& scope, const hiveql::ExpireSnapshots& expire) {
  require(scope.names.require_table(expire.table), Capability::Snapshots, "EXPIRE_SNAPSHOTS", expire.table.position);
  throw Error(ErrorCode::Unsupported, "EXPIRE_SNAPSHOTS is not supported");
}

Result run(const WriteScope& scope, const hiveql::OptimizeTable& optimize) {
  require(scope.names.require_table(optimize.table), Capability::Snapshots, "OPTIMIZE", optimize.table.position);
  throw Error(ErrorCode::Unsupported, "OPTIMIZE is not supported");
}

}  // namespace dipper::statements
