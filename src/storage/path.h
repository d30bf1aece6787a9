#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/error.h"

namespace dipper::storage {

/// The one spelling of a place that a user names, with `..` and this machine's links resolved, and no `/` at its end.
/// That is an absolute path here, or such as `s3a://bucket/key` or `hdfs://cluster/path`, with nothing escaped.
///
/// `default_store` is `fs.defaultFS`, where an absolute path without a scheme lies. A relative one is within the
/// working folder. Throws Unsupported or InvalidArgument.
std::string locate(std::string_view text, std::string_view default_store = {});
/// As `locate`, but only for this machine.
std::string locate_here(std::string_view text);
/// Why a URI of some other scheme is refused.
Error unknown_store(std::string_view path);
/// As Hive shows it.
std::string uri(std::string_view path);

/// Such as `s3a://bucket`. Empty for this machine.
std::string_view store_of(std::string_view path);
/// Whether the store can rename a file.
inline bool can_move(std::string_view path) { return !path.starts_with("s3a://"); }
/// How many requests are worth having under way there at once.
inline std::size_t lanes_to(std::string_view path) { return store_of(path).empty() ? 1 : 16; }

/// An empty `relative` gives the folder itself.
std::string child(std::string_view folder, std::string_view relative);
/// That of a store is `/`.
std::string parent(std::string_view path);
std::string_view base_name(std::string_view path);
/// Whether the path is the folder, or lies somewhere below it.
bool is_within(std::string_view path, std::string_view folder);
/// The path must be within the folder.
std::string relative(std::string_view path, std::string_view folder);

}  // namespace dipper::storage
