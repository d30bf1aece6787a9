#pragma once

#include <unistd.h>

#include <string_view>
#include <utility>

namespace dipper {

/// Sole owner of a file descriptor. Holds no descriptor if the call that should have opened it failed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

  /// False, with `errno` set, if a write fails.
  [[nodiscard]] bool write_all(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = write(number_, bytes.data(), bytes.size());
      if (count < 0) return false;
      bytes.remove_prefix(count);
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace dipper
