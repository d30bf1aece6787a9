#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "common/os/descriptor.h"

namespace dipper {

/// Bytes that wait in a nameless file in TMPDIR, which ends with the object or the process. Calls throw Storage.
class Spool {
 public:
  Spool();

  void append(std::string_view bytes);
  /// Shows `take` all of the bytes, in a view that lasts for the call.
  void read(const std::function<void(std::string_view)>& take) const;

 private:
  Descriptor file_;
  std::size_t size_ = 0;
};

}  // namespace dipper
