#include "lake/layout.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "settings/files.h"
#include "settings/queries.h"
#include "settings/topics.h"

namespace dipper::lake {
Layout::Layout(Definition of, std::vector<Field> stored_columns)
    : definition(std::move(of)),
      name(definition.name),
      columns(std::move(stored_columns)),
      keys(definition.keys),
      file_bytes(settings::kFileBytes.read(definition.properties)),
      bad_records(static_cast<BadRecords>(settings::kBadRecords.index(definition.properties))),
      zone(formats::TimeZone::named(settings::kTimeZone.find(definition.properties).value_or("UTC"))) {
  for (const Field& key : keys) {
    if (!key.type.is_nested() && !key.type.is_void() && !key.type.is_interval() && key.type.kind != Kind::Binary) {
      continue;
    }
    throw Error(ErrorCode::WrongType,
                fmt::format("the partition key `{}` cannot have the type {}", key.name, key.type.name()),
                Hint{"use text, a number, a boolean, a date or a time"});
  }
}

std::vector<Field> Layout::all_columns() const {
  std::vector<Field> all = columns;
  all.insert(all.end(), keys.begin(), keys.end());
  return all;
}

}  // namespace dipper::lake
