#include "engine/row_stream.h"

#include "formats/results/encoder.h"

namespace dipper::engine {

bool RowStream::next_encoded(const SharedEncoder& encoder, formats::EncodedRows& into) {
  const std::optional<formats::RowsView> rows = next();
  if (rows) encoder->encode(*rows, into);
  return rows.has_value();
}

}  // namespace dipper::engine
