#pragma once

#include <duckdb.hpp>

#include <memory>

#include "engine/database.h"

namespace dipper::engine::duck {

/// Both functions throw DuckDB's exceptions.
std::shared_ptr<duckdb::DuckDB> start_instance(const Database::Options& options);
std::unique_ptr<duckdb::Connection> connect_to(duckdb::DuckDB& instance);

}  // namespace dipper::engine::duck
