#include "lake/discovery.h"

#include <fmt/format.h>

#include <utility>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "lake/partition_name.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

/// Adds what one folder holds.
void look_into(const Discovery::Found& above, const std::vector<storage::Entry>& entries, const std::string& key,
               Discovery& result) {
  for (const storage::Entry& entry : entries) {
    const std::size_t equals = entry.name.find('=');
    const bool names_key = equals != std::string::npos && lower(unescape(entry.name.substr(0, equals))) == key;
    Discovery::Found found{above.values, storage::child(above.folder, entry.name)};
    if (entry.is_folder && names_key) {
      found.values.push_back(unescape(entry.name.substr(equals + 1)));
      result.partitions.push_back(std::move(found));
    } else if (!is_hidden(entry.name)) {
      result.faults.push_back(fmt::format("{} is not a folder named {}=value", utf8::repair(found.folder), key));
    }
  }
}

}  // namespace

Discovery discover_partitions(storage::Storage& storage, const std::string& location, std::span<const Field> keys,
                              const Cancellation& cancellation) {
  if (keys.empty()) return {};
  Discovery result{.partitions = {{{}, location}}};
  for (const Field& key : keys) {
    const std::vector<Discovery::Found> level = std::exchange(result.partitions, {});
    std::vector<std::vector<storage::Entry>> listings(level.size());
    in_parallel(level.size(), storage::lanes_to(location), [&](std::size_t index) {
      cancellation.check();
      listings[index] = storage.list(level[index].folder);
    });
    for (std::size_t index = 0; index < level.size(); ++index) {
      look_into(level[index], listings[index], key.name, result);
    }
  }
  return result;
}

}  // namespace dipper::lake
