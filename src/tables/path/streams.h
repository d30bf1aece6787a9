#pragma once

#include <string>

#include "lake/snapshot.h"
#include "tables/scopes.h"

/// Standard input and other pipes, which can be read only once.
namespace dipper::tables {

bool names_stdin(const std::string& path);
bool is_stream(const std::string& path);

/// Copies a stream to its end, into the folder of the session's temporary tables. The session's later statements get
/// the same copy, except of a named pipe, which they read anew. Throws Error.
lake::File copy_of_stream(const CatalogScope& scope, const std::string& path);

}  // namespace dipper::tables
