#include "engine/files/parquet/blame.h"

#include <fmt/format.h>

#include "common/strings/utf8.h"
#include "engine/files/storage_files.h"
#include "formats/text/regex.h"

namespace dipper::engine::duck {

bool is_files_fault(const duckdb::ErrorData& failure) {
  using Type = duckdb::ExceptionType;
  const Type type = failure.Type();
  return !is_dippers(failure) && type != Type::INTERRUPT && type != Type::OUT_OF_MEMORY && type != Type::OUT_OF_RANGE;
}

Error unreadable_parquet(const BlamedFile& file, const duckdb::ErrorData& failure) {
  const std::string reason =
      formats::Regex(fmt::format(R"( ?['"]?{}\d*['"]?)", kHandedFile)).replace_all(reason_of(failure), "");
  // Only strings in DELTA_LENGTH_BYTE_ARRAY are refused, since DuckDB checks those before they can be repaired.
  const char* hint = reason.starts_with("Invalid string encoding")
                         ? "declare the column as BINARY"
                         : "repair the file, or move it out of the table's folder";
  return {ErrorCode::BadRecord, fmt::format("cannot read {} as Parquet: {}", utf8::repair(file.path), reason),
          Hint{file.is_indexed ? "restore the file, or go back to an earlier snapshot" : hint}};
}

}  // namespace dipper::engine::duck
