#include "common/os/spool.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <memory>
#include <system_error>

#include "common/config/environment.h"
#include "common/error.h"
#include "common/finally.h"

namespace dipper {
namespace {

std::string temporary_folder() {
  const std::string named = environment_variable("TMPDIR");
  return named.empty() ? "/tmp" : named;
}

Error spool_failure() {
  const std::string cause = std::generic_category().message(errno);
  return {ErrorCode::Storage, fmt::format("cannot keep the bytes of a file in {}: {}", temporary_folder(), cause),
          Hint{"free some space there, or name another folder in TMPDIR"}};
}

}  // namespace

Spool::Spool() : file_(open(temporary_folder().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (!file_) throw spool_failure();
}

void Spool::append(std::string_view bytes) {
  if (!file_.write_all(bytes)) throw spool_failure();
  size_ += bytes.size();
}

void Spool::read(const std::function<void(std::string_view)>& take) const {
  const std::size_t mapped = size_ + 1;  // Nothing of length 0 can be mapped.
  void* const start = mmap(nullptr, mapped, PROT_READ, MAP_SHARED, file_.get(), 0);
  if (start == MAP_FAILED) throw spool_failure();
  const Finally unmap([&] { munmap(start, mapped); });
  take({static_cast<const char*>(start), size_});
}

}  // namespace dipper
