#include "lake/foreign_folder.h"

#include <fmt/format.h>

#include <array>

#include "common/os/parallel.h"
#include "common/strings/utf8.h"
#include "lake/stream_log.h"
#include "storage/path.h"

namespace dipper::lake {
namespace {

constexpr auto kLogs = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"_delta_log", "a Delta table"},
    {".hoodie", "a Hudi table"},
    {kStreamLogFolder, "the output of a Spark streaming query"},
});

constexpr std::string_view kIcebergFolder = "metadata";

void refuse_iceberg_folder(storage::Storage& storage, const std::string& folder) {
  const std::string inner = storage::child(folder, kIcebergFolder);
  const std::optional<storage::Entry> found = storage.find(inner);
  if (!found || !found->is_folder) return;
  for (const storage::Entry& entry : storage.list(inner)) refuse_foreign_log(inner, entry.name);
}

}  // namespace

void refuse_foreign_log(const std::string& folder, std::string_view entry) {
  if (entry.ends_with(".metadata.json") && storage::base_name(folder) == kIcebergFolder && entry != ".metadata.json") {
    throw Error(ErrorCode::Unsupported,
                fmt::format("{} is an Iceberg table, whose metadata says which of its files count",
                            utf8::repair(storage::parent(folder))),
                Hint{"define it with CREATE EXTERNAL TABLE name STORED BY ICEBERG LOCATION 'that folder'"});
  }
  for (const auto& [log, format] : kLogs) {
    if (entry != log) continue;
    throw Error(ErrorCode::Unsupported,
                fmt::format("{} is {}, whose {} says which of its files count", utf8::repair(folder), format, log),
                Hint{log == kStreamLogFolder
                         ? "Dipper reads such a folder as the LOCATION of an EXTERNAL table, and never changes it"
                         : "Dipper cannot follow that log: copy the rows to plain Parquet with the engine that wrote "
                           "them"});
  }
}

void refuse_foreign_folder(storage::Storage& storage, const std::string& location) {
  if (const std::optional<std::string> folder = find_stream_folder(storage, location)) {
    refuse_foreign_log(*folder, kStreamLogFolder);
  }
}

std::optional<std::string> find_stream_folder(storage::Storage& storage, const std::string& location) {
  std::optional<std::string> found;
  for (std::string folder = location;; folder = storage::parent(folder)) {
    if (storage::base_name(folder) == "data") refuse_iceberg_folder(storage, storage::parent(folder));
    in_parallel(kLogs.size() + 1, storage::lanes_to(folder), [&](std::size_t index) {
      if (index == kLogs.size()) return refuse_iceberg_folder(storage, folder);
      const std::string_view log = kLogs.at(index).first;
      if (!storage.find(storage::child(folder, log))) return;
      if (log != kStreamLogFolder || found) refuse_foreign_log(folder, log);
      found = folder;
    });
    if (storage::base_name(folder).find('=') == std::string_view::npos) return found;
  }
}

}  // namespace dipper::lake
