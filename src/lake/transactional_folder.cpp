#include "lake/transactional_folder.h"

#include <fmt/format.h>

#include <vector>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "storage/path.h"

namespace dipper::lake {

Error transactional_table(std::string_view subject) {
  return {ErrorCode::Unsupported, fmt::format("{} of a transactional Hive table, which Dipper cannot read", subject),
          Hint{"have Hive copy the rows to an external table: CREATE EXTERNAL TABLE ... STORED AS ORC AS SELECT ..."}};
}

void refuse_transactional_folder(const std::string& folder, std::string_view name) {
  // Hive pads a write id to seven digits. A folder that is named after a date, such as base_20240101, has eight.
  const auto is_write_id = [](std::string_view part) {
    return (part.size() == 7 || part == "-9223372036854775808") && parse_number<std::int64_t>(part);
  };
  const std::vector<std::string_view> parts = split(name.starts_with("delete_") ? name.substr(7) : name, '_');
  const bool is_base = parts.size() >= 2 && parts[0] == "base" && is_write_id(parts[1]);
  const bool is_delta = parts.size() >= 3 && parts[0] == "delta" && is_write_id(parts[1]) && is_write_id(parts[2]);
  if (is_base || is_delta) {
    throw transactional_table(fmt::format("{} is a folder", utf8::repair(storage::child(folder, name))));
  }
}

}  // namespace dipper::lake
