#pragma once

#include <duckdb.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace dipper::engine::duck {

/// DuckDB fills a dictionary for each column of a row group, and gives up at a fifth of the rows. For columns such as
/// ids that is wasted work. This says when a lower limit would keep every dictionary that DuckDB keeps. A wrong answer
/// only makes a file larger. Thread-safe.
class DictionarySurvey {
 public:
  static constexpr std::int64_t kLowLimit = 8192;

  /// Looks at one group in a few, and takes those between to be alike.
  bool allows_low_limit(duckdb::ColumnDataCollection& rows);

 private:
  std::atomic<std::size_t> groups_ = 0;
  std::atomic<bool> allows_ = false;
};

}  // namespace dipper::engine::duck
