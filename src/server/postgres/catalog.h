#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"
#include "engine/sandbox.h"
#include "execution/result.h"
#include "hiveql/lexer.h"
#include "session/browser.h"

namespace dipper::server::postgres {

/// A query on `pg_catalog` or `information_schema`, in which each database is a schema.
class CatalogQuery {
 public:
  /// Empty unless the query names a table or a function of those schemas.
  static std::optional<CatalogQuery> recognise(std::string_view text, const std::vector<hiveql::Token>& tokens,
                                               const std::vector<hiveql::Parameter>& values);

  /// Runs the query over the definitions that `browser` shows, and the connection's parameters. Throws Error.
  [[nodiscard]] execution::Result answer(session::Browser& browser, const Properties& parameters) const;

 private:
  /// The query in DuckDB's dialect.
  std::string select_;
  engine::sandbox::Row values_;
  /// The query's strings, numbers and parameters.
  std::vector<std::string> constants_;
};

}  // namespace dipper::server::postgres
