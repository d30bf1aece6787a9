#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/cancellation.h"
#include "iceberg/manifest.h"
#include "iceberg/pruner.h"
#include "lake/file_index.h"

namespace dipper::iceberg {

/// The columns of a position delete file.
inline constexpr std::int32_t kDeletedPathId = 2147483546;
inline constexpr std::int32_t kDeletedPositionId = 2147483545;

using EntryPtr = std::shared_ptr<const ManifestEntry>;

/// A live data file, and what deletes rows of it. The entries have only the metrics that planning needed.
struct FileTask final : lake::FileEntry {
  ManifestEntry entry;
  /// The location of the manifest that lists the file. Null on a worker.
  std::shared_ptr<const std::string> manifest;
  /// Tasks of one plan share the entry of a delete file. If there is a deletion vector, position deletes are left out.
  std::vector<EntryPtr> deletes;
};
using TaskPtr = std::shared_ptr<const FileTask>;

/// The data files in which a row may pass the pruner's predicate, in the order of the manifests. Reads the manifests in
/// parallel, and only those that may match. Throws Error.
std::vector<TaskPtr> plan_files(storage::Storage& storage, const TableMetadata& table,
                                std::span<const Manifest> manifests, const Pruner& pruner,
                                const Cancellation& cancellation, bool keeps_all_metrics = false);

/// The one data file whose rows a position delete file or a deletion vector deletes. Empty if it may name several.
std::string only_data_file(const ContentFile& deletes);
inline bool is_deletion_vector(const ContentFile& file) {
  return file.content == ContentFile::Content::PositionDeletes && file.format == "PUFFIN";
}

/// The Unsupported for an encrypted file.
Error lacks_encryption(const std::string& location);

}  // namespace dipper::iceberg
