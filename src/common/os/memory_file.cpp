#include "common/os/memory_file.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <map>
#include <mutex>
#include <system_error>

#include "common/error.h"
#include "common/os/descriptor.h"

namespace dipper {

std::string memory_file(const std::string& bytes) {
  static std::mutex mutex;
  static std::map<std::string, Descriptor> files;
  const std::scoped_lock lock(mutex);
  if (!files.contains(bytes)) {
    Descriptor file(memfd_create("dipper", MFD_CLOEXEC));
    if (!file || fchmod(file.get(), S_IRWXU) != 0 ||
        write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
      throw Error(ErrorCode::Storage, "cannot make a file in memory: " + std::generic_category().message(errno));
    }
    files.emplace(bytes, std::move(file));
  }
  return fmt::format("/proc/self/fd/{}", files.at(bytes).get());
}

}  // namespace dipper
