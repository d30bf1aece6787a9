#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lake/snapshot.h"
#include "tables/scopes.h"

namespace dipper::tables {

/// The files that a path in FROM stands for.
struct PathFiles {
  /// The file or folder that was named, or the folder in which a pattern begins. Of several, the first.
  std::string root;
  /// Sorted by path, and without empty files.
  std::vector<lake::File> files;
  /// For each file, the names of the `k=v` folders that hold it, from the outermost in.
  std::vector<std::vector<std::string>> keyed_folders;
  std::shared_ptr<lake::Snapshot> snapshot;
  bool is_stream = false;
  /// If not empty, the path is an Iceberg table, which this metadata file describes. There are no `files` then.
  std::string iceberg_metadata;
};

/// Finds at least one file that is not empty. On a server, refuses the server's own files and those of a masked table,
/// however they are reached. Throws Error.
PathFiles find_path_files(const ReadScope& scope, const std::string& text);

/// A statement's text, with each path made to mean the same in any working folder. For a view or a pipe, which cannot
/// read a stream. Throws Error.
std::string with_full_paths(const CatalogScope& scope, std::string statement);

}  // namespace dipper::tables
