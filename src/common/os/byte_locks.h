#pragma once

#include <cstdint>
#include <filesystem>

#include "common/os/descriptor.h"

namespace dipper {

/// One holder's locks on ranges [begin, end) of an empty file, which other holders in any process respect. They end
/// with this object or its process. Calls throw Storage.
class ByteLocks {
 public:
  explicit ByteLocks(std::filesystem::path file);

  /// False if another holds any of the range.
  [[nodiscard]] bool try_lock(std::int64_t begin, std::int64_t end);
  /// Others can share the range too. Nobody may lock it.
  void share(std::int64_t begin, std::int64_t end);
  void unlock(std::int64_t begin, std::int64_t end);
  [[nodiscard]] bool held_by_another(std::int64_t begin, std::int64_t end) const;

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path file_;
  Descriptor descriptor_;
};

}  // namespace dipper
