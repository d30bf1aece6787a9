#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/types/type.h"
#include "formats/avro/node.h"

/// Between Avro's types and Hive's.
namespace dipper::formats::avro {

/// The fields of a record, or of all the records in a union. Any other type is one column, named `value`.
/// Throws InvalidArgument or LimitExceeded.
std::vector<Field> columns_of(const Node& root);
/// As `columns_of`, but a column keeps its declared type if `source` gives that type under the vocabulary `plainer`.
std::vector<Field> columns_as_declared(const Node& root, const std::vector<Field>& declared, const SchemaSource& source,
                                       Vocabulary plainer);
/// Whether `columns_of` gives fields.
bool is_row(const Node& root);

/// A union's branches other than null, or any other type alone.
std::vector<const Node*> alternatives_of(const Node& node);

enum class Fit : std::uint8_t { None, Converted, Natural };
/// How well a type that is no union matches a column's, judged by their outermost level.
Fit fit(const Node& node, const Type& type);

/// Of `count` candidates, the one at `place` if it fits naturally, or else the first that fits best.
template <typename FitOf>
std::optional<std::size_t> best_fit(std::size_t count, std::size_t place, FitOf fit_of) {
  if (place < count && fit_of(place) == Fit::Natural) return place;
  for (const Fit wanted : {Fit::Natural, Fit::Converted}) {
    for (std::size_t index = 0; index < count; ++index) {
      if (fit_of(index) == wanted) return index;
    }
  }
  return std::nullopt;
}

}  // namespace dipper::formats::avro
