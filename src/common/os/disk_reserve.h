#pragma once

#include <cerrno>
#include <filesystem>

namespace dipper {

inline bool is_disk_full(int problem) { return problem == ENOSPC || problem == EDQUOT; }
inline constexpr const char* kFullDiskHint =
    "free some space, and run the statement again; DROP TABLE ... PURGE and PURGE TABLE work on a full disk";

/// A file of some megabytes that holds space on the home folder's disk. Removing data takes some space first, which the
/// reserve gives up when the disk is full. Processes may share the reserve.
class DiskReserve {
 public:
  static constexpr const char* kName = "reserve";

  explicit DiskReserve(const std::filesystem::path& home) : file_(home / kName) {}

  /// Makes the reserve whole. Throws Storage if the disk has no room for that.
  void keep() const;
  /// Gives all of the reserve up, if the disk is full. Returns whether the disk was.
  [[nodiscard]] bool release_if_full() const;
  /// Gives up a little, for a log that must go on. Returns false once half of the reserve is gone.
  [[nodiscard]] bool release_some() const;
  [[nodiscard]] bool is_full() const;

 private:
  std::filesystem::path file_;
};

}  // namespace dipper
