#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/types/type.h"
#include "formats/avro/node.h"

namespace dipper::formats::avro {

/// How to read one of a writer's types into one of a table's.
struct Step {
  /// A record's field, a union's branch, or what an array or a map holds.
  struct Part {
    const Node* writer = nullptr;
    /// Null for a field that no column takes.
    const Step* step = nullptr;
    /// A field's column, or its place in a STRUCT.
    std::size_t target = 0;
  };
  /// A column, or a STRUCT's field, that the writer's record lacks.
  struct Absent {
    std::size_t target = 0;
    /// Reads `fallback`. Null if there is no default.
    const Step* step = nullptr;
    std::string_view fallback;
  };

  /// Null for a row whose only part is the whole value.
  const Node* writer = nullptr;
  /// Set if the value is to become this alternative of a UNIONTYPE, which the only part reads.
  std::optional<std::size_t> tag;
  std::vector<Part> parts;
  std::vector<Absent> absent;
};

/// Whether a column takes any field of a row's record, or of any record in a row's union.
bool has_column(const Step& row);

/// Matches a writer's schema with a table's columns. The reader's schema, which may be null, supplies aliases and
/// defaults. All three must outlive it.
class Resolution {
 public:
  /// With `has_one_record_type`, records in the same place match whatever their names, as in Hive's tables. A topic may
  /// hold several types of record, and there only names tell which is which.
  Resolution(const Node& writer, const std::vector<Field>& columns, const Node* reader, bool has_one_record_type);

  /// Its parts are columns, unless the writer is a union. Then each of its parts is such a step.
  [[nodiscard]] const Step& row() const { return *row_; }
  /// The name of some field of the writer's that no column or STRUCT has a place for.
  [[nodiscard]] std::optional<std::string> dropped_field() const;

 private:
  const Step* row_step(const Node& writer, const std::vector<Field>& columns, const Node* reader);
  const Step* step(const Node& writer, const Type& type, const Node* reader);
  const Step* alternative(const Node& writer, std::size_t place, const Type& type, const Node* reader);
  void match_fields(Step& record, const std::vector<Field>& fields, const Node* reader);

  [[nodiscard]] const Node* counterpart(const Node& writer, const Node* reader) const;

  bool has_one_record_type_;
  std::deque<Step> steps_;
  std::map<std::tuple<const Node*, const Type*, const Node*>, const Step*> known_;
  const Step* row_;
};

}  // namespace dipper::formats::avro
