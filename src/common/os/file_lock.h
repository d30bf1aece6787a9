#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "common/handle.h"

namespace dipper {

/// A small file that has one holder at a time, across all processes. The lock is released when the holder is destroyed
/// or the process ends. Calls throw Storage.
class LockedFile {
 public:
  /// Creates the file and its folder if needed. Empty if another holder has the lock.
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
