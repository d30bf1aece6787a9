#pragma once

#include <string>
#include <vector>

#include "session/browser.h"
#include "session/result.h"

/// The results of the metadata calls, in the columns that JDBC gives them.
namespace dipper::server::hive {

/// Patterns with `%` and `_`. An empty one matches everything.
struct Wanted {
  std::string database;
  std::string name;
  std::string column;
  std::vector<std::string> table_types;
};

using Listing = session::Result (*)(session::Browser& browser, const Wanted& wanted);

session::Result list_catalogs(session::Browser& browser, const Wanted& wanted);
session::Result list_databases(session::Browser& browser, const Wanted& wanted);
session::Result list_table_types(session::Browser& browser, const Wanted& wanted);
session::Result list_tables(session::Browser& browser, const Wanted& wanted);
session::Result list_columns(session::Browser& browser, const Wanted& wanted);
session::Result list_types(session::Browser& browser, const Wanted& wanted);
session::Result list_functions(session::Browser& browser, const Wanted& wanted);
session::Result list_primary_keys(session::Browser& browser, const Wanted& wanted);
session::Result list_foreign_keys(session::Browser& browser, const Wanted& wanted);

}  // namespace dipper::server::hive
