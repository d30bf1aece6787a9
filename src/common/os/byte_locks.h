#pragma once

#include <cstdint>
#include <filesystem>

#include "common/os/descriptor.h"

namespace dipper {

/// One holder's locks on byte ranges [begin, end) of an empty file. The locks bind other holders in any process, and
/// are released when this object is destroyed or the process ends. Calls throw Storage.
class ByteLocks {
 public:
  explicit ByteLocks(std::filesystem::path file);

  /// Locks the range exclusively. Returns false if another holder has any part of the range.
  [[nodiscard]] bool try_lock(std::int64_t begin, std::int64_t end);
  /// Takes a shared lock. Other holders can share the range too, but nobody may lock it exclusively.
  void share(std::int64_t begin, std::int64_t end);
  void unlock(std::int64_t begin, std::int64_t end);
  [[nodiscard]] bool held_by_another(std::int64_t begin, std::int64_t end) const;

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path file_;
  Descriptor descriptor_;
};

}  // namespace dipper
