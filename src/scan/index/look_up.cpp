#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "scan/index/index.h"
#include "scan/index/segment_reader.h"
#include "scan/pruning.h"
#include "storage/storage.h"

namespace dipper::scan {
namespace {

/// Whether the predicate holds a test that the index serves.
bool depends_on(const Predicate& predicate, const Index& index) {
  const auto child_depends = [&](const Predicate& child) { return depends_on(child, index); };
  return predicate.children.empty() ? predicate.kind > Predicate::Kind::Or && serves(index, predicate)
                                    : std::ranges::any_of(predicate.children, child_depends);
}

/// Gives `use` each usable file of the ranges' partitions.
IndexUse visit_files(const Index& index, std::uint64_t identity, const std::vector<kafka::Split>& ranges,
                     Context& context, const std::function<void(IndexFile&)>& use) {
  IndexUse found{.offsets = total_offsets(ranges)};
  std::vector<kafka::Split> covered;
  std::string damage;
  for (const storage::Entry& entry : storage::local_storage(/*durable=*/false)->list(index.folder)) {
    context.cancellation().check();
    if (!std::ranges::binary_search(ranges, IndexFile::partition_of(entry.name), {}, &kafka::Split::partition)) {
      continue;
    }
    try {
      const std::unique_ptr<IndexFile> file = IndexFile::open(index.folder + "/" + entry.name);
      if (file && file->identity() != identity) ++found.stale_files;
      if (!file || file->identity() != identity) continue;
      use(*file);
      covered.push_back(file->covered());
      found.bytes += file->size();
      ++found.files;
    } catch (const UnusableFile& reason) {
      if (found.damaged_files++ == 0) damage = fmt::format("{} {}", entry.name, reason.what());
    }
  }
  found.covered = found.offsets - total_offsets(without(ranges, covered));

  const auto warn = [&](const std::string& text) {
    context.notice(fmt::format("the index `{}` {}; ALTER INDEX ... REBUILD mends that", index.name, text));
  };
  if (found.stale_files > 0) {
    warn("is not used, because it was built for another topic, isolation level or table definition");
  }
  if (found.damaged_files > 0) {
    warn(fmt::format("is used without {} of its files, whose records are scanned: {}", found.damaged_files, damage));
  }
  return found;
}

}  // namespace

std::optional<IndexUse> narrow_by_index(const Index& index, const Table& table, const Snapshot& snapshot,
                                        const Predicate& predicate, std::vector<kafka::Split>& ranges,
                                        Context& context) {
  const Predicate known =
      predicate.only([&](const Predicate& test) { return !test.has_subject() || serves(index, test); });
  if (ranges.empty() || !depends_on(known, index)) return std::nullopt;
  std::vector<kafka::Split> unwanted;
  const std::uint64_t identity = index.identity(table, snapshot.info.topic, context.cancellation());
  IndexUse use = visit_files(index, identity, ranges, context, [&](IndexFile& file) {
    std::ranges::move(ruled_out(file, index, table, known), std::back_inserter(unwanted));
  });
  ranges = without(ranges, unwanted);
  use.skipped = use.offsets - total_offsets(ranges);
  return use;
}

IndexUse inspect_index(const Index& index, const Table& table, Context& context) {
  const Snapshot& snapshot = context.snapshot(table);
  return visit_files(index, index.identity(table, snapshot.info.topic, context.cancellation()), snapshot.logs, context,
                     &IndexFile::body);
}

}  // namespace dipper::scan
