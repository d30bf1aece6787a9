#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/table_scan.h"

/// A part of a scan on its way to a worker, which reads no metadata itself.
namespace dipper::iceberg {

/// The table's metadata file without its history, and with only these properties, since others might hold secrets.
std::string metadata_for_worker(const TableMetadata& table, Properties properties);

/// The files, their deletes, and what a reader needs of the table's metadata.
std::string save_for_worker(const TableScan& scan, const std::vector<lake::DataFile>& files);
/// The storage and the cancellation must outlive the scan.
std::shared_ptr<const TableScan> load_on_worker(std::string_view bytes, storage::Storage& storage,
                                                const Cancellation& cancellation);

}  // namespace dipper::iceberg
