#include "common/os/file_lock.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/error.h"

namespace dipper {

LockedFile::LockedFile(const std::filesystem::path& path) : path_(path) {
  std::error_code shows_at_open;
  std::filesystem::create_directories(path.parent_path(), shows_at_open);
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) file_.reset(fdopen(descriptor, "r+"));
  if (!file_) fail();
}

std::optional<LockedFile> LockedFile::try_lock(const std::filesystem::path& path) {
  LockedFile file(path);
  if (flock(fileno(file.file_.get()), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) file.fail();
  return std::nullopt;
}

std::string LockedFile::read() const {
  constexpr std::size_t kMaxBytes = 4096;
  std::string text(kMaxBytes, '\0');
  const ssize_t size = pread(fileno(file_.get()), text.data(), text.size(), 0);
  if (size < 0) fail();
  text.resize(size);
  return text;
}

void LockedFile::write(std::string_view text) {
  const int descriptor = fileno(file_.get());
  if (pwrite(descriptor, text.data(), text.size(), 0) != std::ssize(text) ||
      ftruncate(descriptor, std::ssize(text)) != 0 || fdatasync(descriptor) != 0) {
    fail();
  }
}

void LockedFile::fail() const {
  throw Error(ErrorCode::Storage,
              fmt::format("cannot use {}: {}", path_.string(), std::generic_category().message(errno)));
}

}  // namespace dipper
