#include "common/memory/limit.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>

namespace dipper::memory {

std::uint64_t resident_bytes() {
  // Threads still allocate while the process ends, so the file is never closed.
  static const int kFile = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> text{};
  const char* end = text.data() + std::max<ssize_t>(pread(kFile, text.data(), text.size(), 0), 0);
  const char* second = std::min(std::find(text.cbegin(), end, ' ') + 1, end);
  std::uint64_t pages = 0;
  std::from_chars(second, end, pages);
  return pages * sysconf(_SC_PAGESIZE);
}

Limit& Limit::of_process() {
  static Limit limit;
  return limit;
}

void Limit::check() {
  if (const std::uint64_t limit = bytes_; limit == 0 || demand() <= limit) return;
  const std::scoped_lock lock(mutex_);
  is_short_ = true;
  shortage_.notify_one();
}

void Limit::await_room(std::uint64_t bytes, const Account& account) {
  using namespace std::chrono_literals;
  const auto may_go_on = [&] { return bytes_ == 0 || account.is_closed() || resident_bytes() + bytes <= bytes_; };
  if (may_go_on()) return;
  const auto deadline = std::chrono::steady_clock::now() + 500ms;
  awaited_ += bytes;
  {
    std::unique_lock lock(mutex_);
    do {
      is_short_ = true;
      shortage_.notify_one();
      relieved_.wait_for(lock, 20ms);
    } while (!may_go_on() && std::chrono::steady_clock::now() < deadline);
  }
  awaited_ -= bytes;
}

bool Limit::await_shortage(const std::stop_token& stop, std::chrono::steady_clock::time_point deadline) {
  const std::stop_callback wake(stop, [this] {
    const std::scoped_lock lock(mutex_);
    shortage_.notify_one();
  });
  std::unique_lock lock(mutex_);
  shortage_.wait_until(lock, deadline, [&] { return is_short_ || stop.stop_requested(); });
  is_short_ = false;
  return !stop.stop_requested();
}

}  // namespace dipper::memory
