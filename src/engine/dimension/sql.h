#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/dimension/roles.h"
#include "engine/translation.h"

/// SQL helpers for the queries of APPLY CHANGES. An event has the table's columns as v0, v1 and so on, its sequence as
/// `s`, and a delete flag as `d`.
namespace dipper::engine::dimension {

using Indexes = std::vector<std::size_t>;

/// Where an event is known from, as its column `o`. Of those with one key and sequence, the first in this order counts.
enum EventSource : std::uint8_t { kHidden, kRow, kVersionEnd, kBatch, kMissing };

/// In held rows of a table, the columns follow the file's id, the row's number and a flag.
inline constexpr std::size_t kFirstColumn = 3;

/// Joins `item(index)` for each index with the separator.
std::string each(const Indexes& indexes, const std::function<std::string(std::size_t)>& item,
                 std::string_view separator = ", ");
/// The indexes 0 to `count` - 1.
Indexes first_indexes(std::size_t count);
std::string value_of(std::size_t column);
/// A table's column in its held rows.
std::string stored(std::size_t column);
/// A table's rows in the form to hold, as the subquery `own`, which `rest` may join or filter.
Translation numbered_rows(const std::shared_ptr<const lake::Table>& table, const std::string& rest);
/// SQL for a form of the value that is equal exactly when the values are equal. A map's entries are sorted.
std::string comparable(const std::string& sql, const Type& type);
/// SQL for one value that is equal for two events exactly when all their `columns` are equal.
std::string content(const Roles& roles, const Indexes& columns);

/// SQL over `events`, which must hold all the events of some keys, no two with the same key and sequence. Returns each
/// event with `shown`, whether the event is a row of the table; that row, as r0, r1 and so on; and `kept`, whether the
/// hidden table must keep the event because later events could make it matter. For type 2 from a log, each event also
/// needs `t`, the time that its row shows.
std::string judge(const Roles& roles, const std::string& events);
/// As `judge`, for events that delete nothing and are each their key's only one. It needs no sort.
std::string judge_lone(const Roles& roles, const std::string& events);

}  // namespace dipper::engine::dimension
