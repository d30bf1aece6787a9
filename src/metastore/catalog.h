#pragma once

#include <filesystem>
#include <memory>

#include "catalog/home.h"
#include "common/cancellation.h"

namespace dipper::metastore {

/// Opens one statement's catalog, whose databases, tables and partitions are in the metastore that the settings name.
/// docs/commits.md explains how a transaction spans the home folder and the metastore. `home` and `cancellation` must
/// outlive the catalog. Opening contacts no server.
std::unique_ptr<catalog::Catalog> open_catalog(catalog::Home& home, std::filesystem::path lock_file,
                                               Properties settings, const Cancellation& cancellation,
                                               NoticeSink notice);

}  // namespace dipper::metastore
