#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/types/type.h"

/// How Hive names the folders of partitions.
namespace dipper::lake {

/// The partition value that stands for NULL and for the empty string.
inline constexpr std::string_view kDefaultPartition = "__HIVE_DEFAULT_PARTITION__";

/// Escapes any text for use within one folder name.
std::string escape(std::string_view text);
/// Decodes each `%XX` as a byte of UTF-8, as pyarrow and Trino write names. If the bytes are malformed, each `%XX` is a
/// character instead, as in Hive. The result is well-formed UTF-8.
std::string unescape(std::string_view name);

/// A name such as `day=2031-04-09/city=A%2FB`, from as many of the keys as there are values.
std::string partition_name(std::span<const Field> keys, std::span<const std::string> values);
std::vector<std::string> partition_values(std::string_view name);

/// Whether a file or folder of this name holds no rows: it is hidden, is still being copied by `hdfs dfs -put`, or
/// marks a folder in S3.
inline bool is_hidden(std::string_view name) {
  return name.starts_with('_') || name.starts_with('.') || name.ends_with("._COPYING_") || name.ends_with("_$folder$");
}

}  // namespace dipper::lake
