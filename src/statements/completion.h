#pragma once

#include <string>
#include <vector>

namespace dipper::tables {
struct CatalogScope;
}  // namespace dipper::tables

namespace dipper::statements {

/// The candidates for the word before a cursor, spelled as they must be typed, and the offset where that word begins.
struct Completions {
  std::size_t start = 0;
  std::vector<std::string> words;
};

Completions completions(const tables::CatalogScope& scope, std::string_view statement, std::size_t cursor);

}  // namespace dipper::statements
