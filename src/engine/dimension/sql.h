#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "engine/dimension/roles.h"

/// What the dimension's queries share. An event has the table's columns as v0, v1 and so on, its sequence as `s`, and
/// in `d` whether it deletes.
namespace dipper::engine::dimension {

using Indexes = std::vector<std::size_t>;

/// In held rows of a table, the columns follow the file's id, the row's number and a flag.
inline constexpr std::size_t kFirstColumn = 3;

/// Joins an item for each index.
std::string each(const Indexes& indexes, const std::function<std::string(std::size_t)>& item,
                 std::string_view separator = ", ");
/// 0 up to the count.
Indexes first_indexes(std::size_t count);
std::string value_of(std::size_t column);
/// Equal exactly for equal values, so a map's entries are sorted.
std::string comparable(const std::string& sql, const Type& type);
/// One value that is equal exactly if all these columns of an event are.
std::string content(const Roles& roles, const Indexes& columns);

/// Takes all the events of some keys, no two with one key and sequence. Gives each event with `shown`, which says
/// whether it is a row of the table; that row as r0, r1 and so on; and `kept`, which says whether the hidden table
/// needs the event because later ones could make it matter.
std::string judge(const Roles& roles, const std::string& events);

}  // namespace dipper::engine::dimension
