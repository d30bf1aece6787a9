#pragma once

#include <string>
#include <string_view>

/// PostgreSQL's catalog as DuckDB's views and macros, over the tables `databases`, `relations`, `attributes`, `types`
/// and `parameters`. A table of `information_schema` is `information_<name>`.
namespace dipper::server::postgres {

bool is_in_catalog(std::string_view name);

struct CatalogSetup {
  std::string script;
  bool needs_tables = false;
  bool needs_columns = false;
};
/// Sets up only what the query needs, because creating the whole catalog would take longer than answering.
CatalogSetup catalog_setup(const std::string& select);

}  // namespace dipper::server::postgres
