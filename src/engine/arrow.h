#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "common/types/type.h"
#include "formats/vectors/column.h"

struct ArrowArray;
struct ArrowSchema;

/// Exchanges rows through Arrow's C data interface, where a batch is an array of structs. Calls throw Error. The
/// receiver must release each array or schema that it is given.
namespace dipper::engine {

/// A zoned time is in UTC, an interval is a number of months or a duration, and a union is a struct that begins with
/// its tag.
void export_schema(const std::vector<Field>& columns, ArrowSchema& out);

/// Gathers rows into one batch. Not thread-safe.
class ArrowBatch {
 public:
  static std::unique_ptr<ArrowBatch> of(const std::vector<Field>& columns);
  virtual ~ArrowBatch() = default;

  virtual void add(std::span<const formats::ColumnReader> columns, std::size_t first, std::size_t count) = 0;
  /// Moves the gathered rows into `out`. Call at most once.
  virtual void finish(ArrowArray& out) = 0;
};

/// Copies a one-column batch into `into`, and releases the batch. The batch must have `export_schema`'s schema.
void import_column(ArrowArray& batch, formats::ColumnWriter& into, std::size_t rows);

}  // namespace dipper::engine
