#pragma once

#include "execution/credentials.h"
#include "execution/snapshots.h"
#include "tables/binder.h"
#include "tables/columns.h"
#include "tables/policy/access.h"
#include "tables/policy/policies.h"
#include "tables/resolver.h"
#include "tables/topic/sampled.h"

namespace dipper::tables {

/// A function takes the narrowest of these three scopes that it needs, so its signature says what it can touch. The
/// objects belong to the statement's job, which outlives the scope.

/// Can look definitions up, check rights and change the catalog. Cannot read rows or write files.
struct CatalogScope {
  execution::Context& context;
  /// The context's own settings and dialect, for reading.
  const execution::Settings& settings;
  const engine::Dialect& dialect;
  execution::Stores& stores;
  /// The stored catalog. `stores.catalog_of` also finds a temporary table's.
  catalog::Catalog& catalog;
  execution::Credentials& credentials;
  Resolver& names;
  Topics& topics;
  Access& access;
  Policies& policies;
};

/// Can also take snapshots and run queries.
struct ReadScope : CatalogScope {
  execution::Snapshots& snapshots;
  execution::Executor& executor;
  Binder& binder;
};

/// What a statement's writes share.
struct Writes {
  std::uint64_t rows = 0;
  /// Whether the statement has added to the trash or purged from it, and so should delete what has expired.
  bool has_used_trash = false;
  /// Whether DROP leaves even the files that a table owns. A metastore's client can ask for that.
  bool keeps_files = false;
};

/// Can also open a Transaction, and write rows.
struct WriteScope : ReadScope {
  Writes& writes;
};

}  // namespace dipper::tables
