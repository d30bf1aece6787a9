#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"

/// Hadoop's kinds of setting.
namespace dipper {

/// The parts that are not empty, without spaces around them.
std::vector<std::string> list_of(std::string_view text, char separator = ',');
/// Puts the value in the place of each mark.
std::string filled(std::string pattern, std::string_view mark, const std::string& value);
std::string text_setting(const Properties& settings, std::string_view key, std::string_view otherwise = {});
/// It may refer to a file or a variable. Throws InvalidArgument or Storage.
std::string secret_setting(const Properties& settings, std::string_view key);

}  // namespace dipper
