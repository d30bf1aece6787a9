#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"

/// Helpers for reading Hadoop's settings.
namespace dipper {

/// Splits a list, trims each part, and drops the empty parts.
std::vector<std::string> list_of(std::string_view text, char separator = ',');
/// Replaces each `mark` in the pattern with `value`.
std::string filled(std::string pattern, std::string_view mark, const std::string& value);
std::string text_setting(const Properties& settings, std::string_view key, std::string_view otherwise = {});
/// Reads a setting whose value may refer to a file or an environment variable. Throws InvalidArgument or Storage.
std::string secret_setting(const Properties& settings, std::string_view key);

}  // namespace dipper
