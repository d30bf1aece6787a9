#include "common/os/disk_reserve.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/error.h"
#include "common/os/descriptor.h"

namespace dipper {
namespace {

struct Space {
  std::uintmax_t wanted = 0;
  std::uintmax_t held = 0;
  std::uintmax_t free = 0;
};

Space space_of(const std::filesystem::path& file) {
  constexpr std::uintmax_t kMostBytes = 8 << 20;
  std::error_code unknown;
  const std::filesystem::space_info disk = std::filesystem::space(file.parent_path(), unknown);
  const std::uintmax_t held = std::filesystem::file_size(file, unknown);
  return {std::min(kMostBytes, disk.capacity / 16), unknown ? 0 : held, geteuid() == 0 ? disk.free : disk.available};
}

}  // namespace

void DiskReserve::keep() const {
  const Space space = space_of(file_);
  if (space.held >= space.wanted) return;
  // With no margin, a write could take back what was just given up for a DROP.
  if (space.free > space.wanted - space.held + (space.wanted / 8)) {
    const Descriptor file(open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!is_disk_full(file ? posix_fallocate(file.get(), 0, static_cast<off_t>(space.wanted)) : errno)) return;
  }
  throw Error(ErrorCode::Storage, fmt::format("the disk of the home folder {} is full", file_.parent_path().string()),
              Hint{kFullDiskHint});
}

bool DiskReserve::is_full() const {
  const Space space = space_of(file_);
  return space.free + space.held < space.wanted + (space.wanted / 8);
}

bool DiskReserve::release_if_full() const {
  const Space space = space_of(file_);
  if (space.free >= space.wanted) return false;
  std::error_code has_none;
  std::filesystem::resize_file(file_, 0, has_none);
  return true;
}

bool DiskReserve::release_some() const {
  const Space space = space_of(file_);
  if (space.held <= space.wanted / 2) return false;
  std::error_code failure;
  std::filesystem::resize_file(file_, space.held - (space.wanted / 16), failure);
  return !failure;
}

}  // namespace dipper
