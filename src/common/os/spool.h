#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "common/os/descriptor.h"

namespace dipper {

/// Buffers bytes in an unnamed file in TMPDIR, which disappears with the object or the process. Calls throw Storage.
class Spool {
 public:
  Spool();

  void append(std::string_view bytes);
  /// Passes all the bytes to `take`, in a view that is valid only during the call.
  void read(const std::function<void(std::string_view)>& take) const;

 private:
  Descriptor file_;
  std::size_t size_ = 0;
};

}  // namespace dipper
