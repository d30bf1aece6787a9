#include "engine/tasks/fragment.h"

#include <duckdb.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/json_forms.h"

namespace dipper::lake {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Definition, name, columns, keys, serde, properties)

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by argument-dependent look-up.
void to_json(nlohmann::json& json, const DataFile& data) {
  const auto& [path, stamp] = data.file;
  json = {path, stamp.size, stamp.modified, data.partition->name, data.partition->folder, data.id};
}
void from_json(const nlohmann::json& json, DataFile& data) {
  data = {{json.at(0), {json.at(1), json.at(2)}}, std::make_shared<Partition>(json.at(3), json.at(4)), json.at(5)};
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace dipper::lake

namespace dipper::engine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Partitioning, exchange, buckets, keys, shares_witnesses, is_digested)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fragment::FileScan, index, table, is_exact, stores)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fragment::FileOutput, table, folder, most_partitions, stores, iceberg)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fragment, plan, threads, memory_bytes, libraries, scan, keeps_order, partitioning,
                                   output, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskSplit, ranges, files, iceberg_files)

namespace {

/// The last number goes up whenever a fragment, a split or a batch changes its meaning.
std::string task_version() {
  return fmt::format("Dipper " DIPPER_VERSION " with task format 3 and DuckDB {}", duckdb_library_version());
}

/// Whole waves of tasks, each of at most `most` units, unless they would get fewer than `least`.
std::uint64_t share_of(std::uint64_t total, std::size_t slots, std::uint64_t least, std::uint64_t most) {
  const auto rounded_up = [&](std::uint64_t divisor) {
    return std::max<std::uint64_t>((total + divisor - 1) / divisor, 1);
  };
  return std::max(rounded_up(rounded_up(most * slots) * slots), least);
}

}  // namespace

std::string Fragment::save() const { return to_cbor({{"version", task_version()}, {"fragment", *this}}); }

Fragment Fragment::load(std::string_view bytes) {
  const auto json = nlohmann::json::from_cbor(bytes);
  if (json.at("version") == task_version()) return json.at("fragment");
  throw Error(
      ErrorCode::Unsupported,
      fmt::format("the driver is {}, but a worker is {}", json.at("version").get<std::string>(), task_version()),
      Hint{"give the workers the driver's version, or unset spark.pyspark.python so that they are sent it"});
}

std::string TaskSplit::save() const { return to_cbor(*this); }

TaskSplit TaskSplit::load(std::string_view bytes) { return nlohmann::json::from_cbor(bytes); }

std::vector<TaskSplit> split_topic(const scan::Plan& plan, const Distribution& distribution, std::size_t slots) {
  constexpr std::int64_t kMostTasks = 1'000'000;
  const std::int64_t total = scan::total_offsets(plan.ranges);
  const std::int64_t chosen = distribution.split_offsets > 0
                                  ? distribution.split_offsets
                                  : static_cast<std::int64_t>(share_of(total, slots, 100'000, 5'000'000));
  const std::int64_t share = std::max(chosen, total / kMostTasks);
  const bool may_cut = !plan.table->is_latest_per_key();
  std::vector<TaskSplit> splits(1);
  std::int64_t room = share;
  for (auto [partition, rest] : plan.ranges) {
    while (!rest.empty()) {
      if (room <= 0 && (may_cut || splits.back().ranges.back().partition != partition)) {
        splits.emplace_back();
        room = share;
      }
      const std::int64_t size = may_cut ? std::min(room, rest.size()) : rest.size();
      splits.back().ranges.push_back({partition, {rest.begin, rest.begin + size}});
      rest.begin += size;
      room -= size;
    }
  }
  return splits;
}

std::vector<TaskSplit> split_files(const std::vector<lake::DataFile>& files, const Distribution& distribution,
                                   std::size_t slots) {
  std::uint64_t total = 0;
  for (const lake::DataFile& data : files) total += data.file.stamp.size;
  const std::uint64_t share =
      distribution.split_bytes > 0 ? distribution.split_bytes : share_of(total, slots, 4 << 20, 256 << 20);
  std::vector<TaskSplit> splits(1);
  std::uint64_t bytes = 0;
  for (const lake::DataFile& data : files) {
    // A file goes where most of it fits.
    if (bytes > 0 && bytes + (data.file.stamp.size / 2) > share) {
      splits.emplace_back();
      bytes = 0;
    }
    splits.back().files.push_back(data);
    bytes += data.file.stamp.size;
  }
  return splits;
}

}  // namespace dipper::engine
