#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "session/job.h"
#include "wire_types.h"

/// Rows as HiveServer2's clients fetch them: column by column, in Thrift's binary protocol.
namespace dipper::server::hive {

struct ColumnSet {
  struct Column {
    Kind kind = Kind::String;
    /// The elements of the list of values.
    std::string values;
    /// A bit for each row.
    std::string nulls;
  };

  std::vector<Column> columns;
  std::int64_t count = 0;
};

/// Fetches up to `most` rows; fewer if the rows are large or slow to come, and none only at the end. Throws Error.
ColumnSet fetch_rows(session::Job& job, std::int64_t most);
ColumnSet line_rows(const std::vector<std::string>& lines);

/// A generated struct would need an object for each value, so this reply writes itself.
struct FetchReply final : wire::StatusReply {
  std::uint32_t write(apache::thrift::protocol::TProtocol* out) const override;

  bool has_more = false;
  /// The number of rows that earlier replies held.
  std::int64_t first = 0;
  /// Empty if the fetch failed.
  std::optional<ColumnSet> rows;
};

}  // namespace dipper::server::hive
