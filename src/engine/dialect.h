#pragma once

#include <cstdint>
#include <string>

#include "formats/text/time_zone.h"

namespace dipper::engine {

/// Everything outside a statement's text and tables that can change its answer.
struct Dialect {
  std::string user;
  /// The user who logged in, who may be acting for `user`.
  std::string real_user;
  std::string database;
  /// When the statement began, in microseconds since 1970.
  std::int64_t now = 0;
  formats::TimeZone zone;

  bool nulls_last = true;
  bool group_by_position = false;
  bool order_by_position = true;
  /// Whether a select item in backticks is a pattern for column names.
  bool column_patterns = false;
  /// Whether an integer that is cast to a time counts seconds instead of milliseconds.
  bool integers_are_seconds = false;
  int mask_hash_bits = 256;
  /// Whether a string constant beside an exact number is read as a number. PostgreSQL's drivers send numbers as text.
  bool untyped_strings = false;

  // The checks that the `hive.strict.*` settings turn on.
  bool refuses_unsafe_comparisons = true;
  bool refuses_time_number_casts = true;
  bool refuses_cross_joins = false;
  bool refuses_unlimited_sorts = false;
};

}  // namespace dipper::engine
