#include "common/os/byte_locks.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "common/error.h"

namespace dipper {
namespace {

struct flock range(std::int16_t type, std::int64_t begin, std::int64_t end) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = begin, .l_len = end - begin};
}

/// These locks belong to the open file and not to the process, so threads exclude each other too.
bool set(const Descriptor& file, struct flock lock) {
  return lock.l_len == 0 || fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

}  // namespace

ByteLocks::ByteLocks(std::filesystem::path file)
    : file_(std::move(file)), descriptor_(open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE)) {
  if (!descriptor_) fail();
}

bool ByteLocks::try_lock(std::int64_t begin, std::int64_t end) {
  if (set(descriptor_, range(F_WRLCK, begin, end))) return true;
  if (errno != EAGAIN && errno != EACCES) fail();
  return false;
}

void ByteLocks::share(std::int64_t begin, std::int64_t end) {
  if (!set(descriptor_, range(F_RDLCK, begin, end))) fail();
}

void ByteLocks::unlock(std::int64_t begin, std::int64_t end) {
  if (!set(descriptor_, range(F_UNLCK, begin, end))) fail();
}

bool ByteLocks::held_by_another(std::int64_t begin, std::int64_t end) const {
  struct flock lock = range(F_WRLCK, begin, end);
  if (fcntl(descriptor_.get(), F_OFD_GETLK, &lock) != 0) fail();
  return lock.l_type != F_UNLCK;
}

void ByteLocks::fail() const {
  throw Error(ErrorCode::Storage,
              fmt::format("cannot lock {}: {}", file_.string(), std::generic_category().message(errno)));
}

}  // namespace dipper
