#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/files/orc/input.h"

namespace dipper::engine::duck::orcfile {

/// An open file whose tail has been read. Thread-safe.
class OpenFile {
 public:
  /// Throws Error with the path, also for a file of a transactional table.
  OpenFile(std::unique_ptr<storage::Reader> file, const std::string& path);

  [[nodiscard]] const storage::Reader& bytes() const { return bytes_; }
  [[nodiscard]] const Tail& tail() const { return tail_; }
  /// Whether dates before 15 October 1582 are in the Julian calendar.
  [[nodiscard]] bool is_julian(const Properties& properties) const;

 private:
  std::unique_ptr<storage::Reader> file_;
  ReadAhead bytes_;
  Tail tail_;
};

}  // namespace dipper::engine::duck::orcfile
