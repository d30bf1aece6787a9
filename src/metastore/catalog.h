#pragma once

#include <filesystem>
#include <memory>

#include "catalog/home.h"
#include "common/cancellation.h"

namespace dipper::metastore {

/// One statement's catalog, whose databases, tables and partitions are those of the metastore that the settings name.
/// docs/commits.md says how a transaction spans both. The home and the cancellation must outlive it. Nothing is
/// contacted yet.
std::unique_ptr<catalog::Catalog> open_catalog(catalog::Home& home, std::filesystem::path lock_file,
                                               Properties settings, const Cancellation& cancellation,
                                               NoticeSink notice);

}  // namespace dipper::metastore
