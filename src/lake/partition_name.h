#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/type.h"

/// How Hive spells partitions as folders.
namespace dipper::lake {

/// Stands for NULL and for the empty string.
inline constexpr std::string_view kDefaultPartition = "__HIVE_DEFAULT_PARTITION__";

/// Any text as part of one folder's name.
std::string escape(std::string_view text);
/// Each `%XX` is one character, not one byte. The result is well-formed text.
std::string unescape(std::string_view name);

/// Such as `day=2031-04-09/city=A%2FB`, for as many of the keys as there are values.
std::string partition_name(std::span<const Field> keys, std::span<const std::string> values);
std::vector<std::string> partition_values(std::string_view name);

/// Whether Hive passes over a file or folder of this name.
inline bool is_hidden(std::string_view name) { return name.starts_with('_') || name.starts_with('.'); }

}  // namespace dipper::lake
