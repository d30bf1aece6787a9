#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "common/handle.h"

namespace dipper {

/// A small file that only one holder has at a time, in any process. The lock ends with its holder or its process.
/// Calls throw Storage.
class LockedFile {
 public:
  /// Makes the file and its folder if need be. Empty if another holds it.
  static std::optional<LockedFile> try_lock(const std::filesystem::path& path);

  [[nodiscard]] std::string read() const;
  /// Returns once the text is on the disk.
  void write(std::string_view text);

 private:
  static void close(std::FILE* file) { std::ignore = std::fclose(file); }
  explicit LockedFile(const std::filesystem::path& path);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  Handle<std::FILE, close> file_;
};

}  // namespace dipper
