#pragma once

#include <string>
#include <vector>

#include "execution/result.h"
#include "session/browser.h"

/// The results of the metadata calls, in the columns that JDBC gives them.
namespace dipper::server::hive {

/// Patterns with `%` and `_`. An empty pattern matches everything.
struct Wanted {
  std::string database;
  std::string name;
  std::string column;
  std::vector<std::string> table_types;
};

using Listing = execution::Result (*)(session::Browser& browser, const Wanted& wanted);

execution::Result list_catalogs(session::Browser& browser, const Wanted& wanted);
execution::Result list_databases(session::Browser& browser, const Wanted& wanted);
execution::Result list_table_types(session::Browser& browser, const Wanted& wanted);
execution::Result list_tables(session::Browser& browser, const Wanted& wanted);
execution::Result list_columns(session::Browser& browser, const Wanted& wanted);
execution::Result list_types(session::Browser& browser, const Wanted& wanted);
execution::Result list_functions(session::Browser& browser, const Wanted& wanted);
execution::Result list_primary_keys(session::Browser& browser, const Wanted& wanted);
execution::Result list_foreign_keys(session::Browser& browser, const Wanted& wanted);

}  // namespace dipper::server::hive
