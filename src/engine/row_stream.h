#pragma once

#include <memory>
#include <optional>

#include "formats/vectors/column.h"

namespace dipper::formats {
struct EncodedRows;
class RowEncoder;
}  // namespace dipper::formats

namespace dipper::engine {

using SharedEncoder = std::shared_ptr<const formats::RowEncoder>;

/// A query's result, pulled batch by batch. Destroying the stream stops the query. Calls throw Error.
class RowStream {
 public:
  virtual ~RowStream() = default;

  /// The next rows, or empty at the end. The view is valid until the next call.
  virtual std::optional<formats::RowsView> next() = 0;
  /// Replaces `into` by the next rows, or returns false at the end. The stream may encode later rows ahead, on the
  /// threads that compute them. So every later call must be to this method, with the same encoder.
  virtual bool next_encoded(const SharedEncoder& encoder, formats::EncodedRows& into);
};

}  // namespace dipper::engine
