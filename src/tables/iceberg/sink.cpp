#include "tables/iceberg/operations.h"

namespace dipper::tables {

std::unique_ptr<TableSink> iceberg_sink(const WriteScope& /*scope*/, InsertQueries& /*queries*/,
                                        const std::vector<catalog::Table>& /*targets*/) {
  throw Error(ErrorCode::Unsupported, "an Iceberg table cannot be written");
}

}  // namespace dipper::tables
