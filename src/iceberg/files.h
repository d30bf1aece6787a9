#pragma once

#include <string>
#include <string_view>

#include "iceberg/table_update.h"
#include "storage/storage.h"

/// A table's own files. The functions throw Error, with the file's location.
namespace dipper::iceberg {

/// The path for Storage of a location in a table's metadata, such as `file:/lake/t` or `s3://bucket/t`. No file is
/// touched, so a link is not resolved. Throws Unsupported for an unknown store, and BadRecord for a relative location.
std::string path_of(std::string_view location);
/// The location that Dipper records for a path.
std::string location_of(std::string_view path);

/// A location made fit for a message.
std::string printable_location(std::string_view location);

bool is_metadata_name(std::string_view name);
/// The number in `v7.metadata.json` or `00007-<uuid>.metadata.json`, or -1.
std::int64_t metadata_version(std::string_view name);

/// The locations of a new metadata file, manifest or manifest list, and of a new data file.
std::string new_metadata_location(const TableMetadata& table, std::string_view name);
std::string new_data_location(const TableMetadata& table, std::string_view relative);

/// `what` is such as `manifest`, for the error if the file is missing.
std::string read_file(storage::Storage& storage, const std::string& location, std::string_view what);
/// Returns once the file would survive a power cut.
void write_file(storage::Storage& storage, const std::string& location, std::string_view bytes);
/// The BadRecord for a file that cannot be read.
Error damaged(std::string_view what, const std::string& location, std::string_view reason);

/// Reads a metadata file, which may be gzipped. The last few that were read or written are not parsed again.
MetadataPtr read_metadata(storage::Storage& storage, const std::string& location);
/// Writes the update's result as the next metadata file, for a catalog that only keeps a pointer to it.
MetadataPtr write_metadata(storage::Storage& storage, const TableUpdate& update);
/// Call after the pointer has moved. Removes the metadata files that have left the log, if the table's properties ask
/// for that. A failure is ignored.
void remove_old_metadata(storage::Storage& storage, const TableMetadata& base, const TableMetadata& committed);

}  // namespace dipper::iceberg
