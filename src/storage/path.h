#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/error.h"

namespace dipper::storage {

/// The canonical form of a location that a user names, with `..` and local links resolved, and no trailing `/`. The
/// result is an absolute local path, or has a form such as `s3a://bucket/key` or `hdfs://cluster/path`, unescaped.
///
/// `default_store` is `fs.defaultFS`, the store of an absolute path without a scheme. A relative path is resolved
/// against the working folder. Throws Unsupported or InvalidArgument.
std::string locate(std::string_view text, std::string_view default_store = {});
/// As `locate`, but only for local paths.
std::string locate_here(std::string_view text);
/// The error for a URI whose scheme Dipper does not support.
Error unknown_store(std::string_view path);
/// The path as a URI, in the form that Hive shows.
std::string uri(std::string_view path);

/// The path's store, such as `s3a://bucket`. Empty for a local path.
std::string_view store_of(std::string_view path);
/// Whether the store can rename a file.
inline bool can_move(std::string_view path) { return !path.starts_with("s3a://"); }
/// How many concurrent requests are worth sending to the path's store.
inline std::size_t lanes_to(std::string_view path) { return store_of(path).empty() ? 1 : 16; }

/// An empty `relative` gives the folder itself.
std::string child(std::string_view folder, std::string_view relative);
/// The folder that holds the path. The parent of a store's root is `/`.
std::string parent(std::string_view path);
std::string_view base_name(std::string_view path);
/// Whether the path is the folder, or lies somewhere below it.
bool is_within(std::string_view path, std::string_view folder);
/// The path must be within the folder.
std::string relative(std::string_view path, std::string_view folder);

}  // namespace dipper::storage
