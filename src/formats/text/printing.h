#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/types/type.h"
#include "common/types/value.h"
#include "formats/text/time_zone.h"
#include "formats/vectors/column.h"

/// Values as text. The zone is the one in which a TIMESTAMP WITH LOCAL TIME ZONE shows.
namespace dipper::formats {

/// Appends a value as Hive's command line prints it.
void print_value(std::string& out, const ColumnReader& column, std::size_t row, const TimeZone& zone);
/// Appends a value as JSON: BINARY in base64, and keys, times and numbers that JSON lacks as strings.
void print_json(std::string& out, const ColumnReader& column, std::size_t row, const TimeZone& zone);
/// Appends well-formed text as a JSON string.
void print_json_string(std::string& out, std::string_view text);

/// A value that is neither NULL nor nested. A CHAR is not padded.
std::string scalar_text(const Value& value, const Type& type, const TimeZone& zone);

/// What a STRING, VARCHAR or CHAR of this type keeps of a text.
std::string_view fit_text(std::string_view text, const Type& type);

}  // namespace dipper::formats
