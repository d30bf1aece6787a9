#pragma once

#include <string>
#include <string_view>

#include "common/config/properties.h"

/// Settings kept in files and in the environment. `setting` is the setting that named the source, for messages.
namespace dipper {

/// Reads a file or pipe of up to 16 MiB. Throws Storage or LimitExceeded.
std::string read_setting_file(std::string_view setting, const std::string& path);

/// Reads UTF-8 text by the rules of `java.util.Properties`. Throws InvalidArgument.
Properties parse_java_properties(std::string_view text);
Properties read_property_file(std::string_view setting, const std::string& path);

/// Whether the value is just `${env:NAME}`, `${file:PATH}` or `${file:PATH:KEY}`.
bool is_reference(std::string_view value);
bool has_reference(std::string_view value);
/// Replaces each reference with the variable, the file without its last line ending, or the file's property. The
/// replacements are not searched for further references. Throws InvalidArgument or Storage.
std::string resolve_references(std::string_view setting, std::string_view value);

}  // namespace dipper
