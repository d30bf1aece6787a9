#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "common/error.h"
#include "hiveql/statement.h"

/// What a stored definition says about a table of files.
namespace dipper::session {

/// Throws Unsupported for a view or a Kafka table. `statement` names what was asked of it.
void require_files(const catalog::Table& table, std::string_view statement, Position position);
/// These throw Unsupported for another engine's table that Dipper cannot read, add files to, or change at all.
void refuse_unreadable(const catalog::Table& table, std::optional<Position> position = {});
void refuse_unwritable(const catalog::Table& table);
void refuse_unmanageable(const catalog::Table& table);
Error in_own_format(const catalog::Table& table, const catalog::Partition& partition);
/// Whether dropping it or a partition removes the files.
bool owns_files(const catalog::Table& table);

/// A table without keys has one, whose name is empty.
std::vector<catalog::Partition> partitions_of(catalog::Catalog& catalog, const catalog::Table& table,
                                              const catalog::PartitionFilter& filter = {});
/// The folder that its lock and its commits name, which for a hidden table is its owner's.
std::string root_of(const catalog::Table& table);
std::string folder_of(const catalog::Table& table, const catalog::Partition& partition);
/// A partition in any folder.
catalog::Partition partition_at(const catalog::Table& table, const std::string& name, const std::string& folder);

/// The class for a table's ROW FORMAT and STORED AS. Throws Unsupported.
std::string choose_serde(const hiveql::FileFormat& format, bool has_location, bool external, const NoticeSink& notice);

/// Removes what ANALYZE TABLE found, which a write has made untrue.
void forget_statistics(catalog::Catalog& catalog, const catalog::Table& table);

Error changed_meanwhile(const catalog::Table& table);

}  // namespace dipper::session
