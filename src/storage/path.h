#pragma once

#include <string>
#include <string_view>

namespace dipper::storage {

/// The one spelling of a place that a user names, with `..` and links resolved. It takes a path, which may be relative
/// to the working folder, or a `file:` URI. Throws Unsupported or InvalidArgument.
std::string locate(std::string_view text);
/// As Hive shows it.
std::string uri(std::string_view path);

/// An empty `relative` gives the folder itself.
std::string child(std::string_view folder, std::string_view relative);
std::string parent(std::string_view path);
std::string_view base_name(std::string_view path);
/// Whether the path is the folder, or lies somewhere below it.
bool is_within(std::string_view path, std::string_view folder);
/// The path must be within the folder.
std::string relative(std::string_view path, std::string_view folder);

}  // namespace dipper::storage
