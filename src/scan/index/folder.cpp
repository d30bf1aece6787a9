#include "scan/index/folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "scan/log_history.h"
#include "storage/storage.h"

namespace dipper::scan {

IndexFolder::IndexFolder(const Index& index, const Table& table, const Snapshot& snapshot,
                         const std::vector<kafka::Split>& ranges, Context& context) {
  const std::uint64_t identity = index.identity(table, snapshot.info.topic, context.cancellation());
  // A refresh keeps only files that agree with the log, so the last file of a partition speaks for the earlier ones.
  std::map<std::int32_t, Bookmark> last;
  for (const storage::Entry& entry : storage::local_storage(/*durable=*/false)->list(index.folder)) {
    context.cancellation().check();
    if (!std::ranges::binary_search(ranges, IndexFile::partition_of(entry.name), {}, &kafka::Split::partition)) {
      continue;
    }
    try {
      std::unique_ptr<IndexFile> file = IndexFile::open(index.folder + "/" + entry.name);
      if (!file) continue;
      const auto [partition, offsets] = file->covered();
      if (file->identity() != identity || entry.name != IndexFile::name_for(file->covered())) {
        ++stale;
        continue;
      }
      // The log was cut back, or the file is newer than the snapshot.
      if (offsets.end > snapshot.logs.at(partition).offsets.end) continue;
      if (file->last_record().offset > last[partition].last.offset) {
        last[partition] = {partition, offsets.end, file->last_record()};
      }
      usable.push_back(std::move(file));
    } catch (const UnusableFile& reason) {
      damage.push_back(fmt::format("{} {}", entry.name, reason.what()));
    }
  }
  std::vector<Bookmark> bookmarks;
  for (const auto& [partition, bookmark] : last) {
    if (bookmark.last.offset >= 0) bookmarks.push_back(bookmark);
  }
  for (const std::int32_t partition :
       diverged({context.cluster(table), snapshot.info, &context.cancellation()}, snapshot, bookmarks)) {
    stale += std::erase_if(usable, [&](const auto& file) { return file->covered().partition == partition; });
  }
}

}  // namespace dipper::scan
