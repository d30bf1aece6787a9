#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "common/error.h"

namespace dipper::server {

enum class Level : std::uint8_t { Info, Warning };
using LogField = std::pair<std::string_view, std::variant<std::string_view, std::uint64_t>>;

/// Writes one line of JSON to standard error, without the fields that are empty. Thread-safe.
void log(Level level, std::string_view event, std::initializer_list<LogField> fields = {});

/// `Error::full_text` as valid UTF-8, for a protocol that has only one field for an error's text.
std::string full_text(const Error& error);

}  // namespace dipper::server
