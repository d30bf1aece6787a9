#include "lake/discovery.h"

#include <fmt/format.h>

#include "common/text.h"
#include "common/utf8.h"
#include "lake/partition_name.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

struct Walk {
  void descend(const Discovery::Found& above) {
    cancellation.check();
    const std::string& key = keys[above.values.size()].name;
    for (const storage::Entry& entry : storage.list(above.folder)) {
      const std::size_t equals = entry.name.find('=');
      const bool names_key = equals != std::string::npos && equals + 1 < entry.name.size() &&
                             lower(unescape(entry.name.substr(0, equals))) == key;
      Discovery::Found found{above.values, storage::child(above.folder, entry.name)};
      if (entry.is_folder && names_key) {
        found.values.push_back(unescape(entry.name.substr(equals + 1)));
        found.values.size() < keys.size() ? descend(found) : result.partitions.push_back(std::move(found));
      } else if (!is_hidden(entry.name)) {
        result.faults.push_back(fmt::format("{} is not a folder named {}=value", utf8::repair(found.folder), key));
      }
    }
  }

  storage::Storage& storage;
  std::span<const Field> keys;
  const Cancellation& cancellation;
  Discovery result;
};

}  // namespace

Discovery discover_partitions(storage::Storage& storage, const std::string& location, std::span<const Field> keys,
                              const Cancellation& cancellation) {
  Walk walk{storage, keys, cancellation};
  if (!keys.empty()) walk.descend({{}, location});
  return std::move(walk.result);
}

}  // namespace dipper::lake
