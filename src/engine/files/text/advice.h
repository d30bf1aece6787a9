#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/files/text/options.h"

/// The statements that messages about text files recommend.
namespace dipper::engine::duck {

/// The separators that files commonly have.
inline constexpr std::string_view kUsualSeparators = ",;\t|\x01";

/// The ALTER TABLE that sets a property, or for a path in FROM, the SET.
std::string statement_to_set(const lake::Layout& layout, std::string_view key, std::string_view value);
/// The ALTER TABLE that sets the separator between fields, and what it does.
std::string separator_advice(const lake::Layout& layout, const TextOptions& options, char separator);
/// What to do about a field that does not parse as the column's type.
std::string type_advice(const lake::Layout& layout, const Field& column);

/// A usual separator that cuts the row into more fields than `own` does, if `own` gives fewer than `width`.
std::optional<char> likelier_separator(std::string_view row, std::string_view own, std::size_t width);

}  // namespace dipper::engine::duck
