#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <orc/OrcFile.hh>
#include <string>
#include <vector>

#include "common/error.h"
#include "engine/files/orc/metadata.h"

/// The ways by which a file's bytes reach the library.
namespace dipper::engine::duck::orcfile {

/// The most that one request fetches of a remote file.
inline constexpr std::uint64_t kRequestBytes = 8 << 20;

/// Bytes in memory as a file. They must outlive it.
class MemoryReader final : public storage::Reader {
 public:
  explicit MemoryReader(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] storage::Stamp stamp() const override { return {.size = bytes_.size()}; }
  void read(std::uint64_t offset, std::span<char> bytes) const override {
    bytes_.copy(bytes.data(), bytes.size(), offset);
  }

 private:
  std::string_view bytes_;
};

/// Joins the reads of a remote file that are announced to it into a few large ones. The file must outlive it.
class ReadAhead final : public storage::Reader {
 public:
  struct Range {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  explicit ReadAhead(const storage::Reader& file) : file_(file) {}

  /// The ranges are in order. Nothing is fetched until a read needs it, and it is then kept.
  void announce(const std::vector<Range>& ranges);

  [[nodiscard]] storage::Stamp stamp() const override { return file_.stamp(); }
  [[nodiscard]] bool is_remote() const override { return file_.is_remote(); }
  void read(std::uint64_t offset, std::span<char> bytes) const override;

 private:
  struct Span {
    Range range;
    std::string bytes;
  };

  const storage::Reader& file_;
  mutable std::mutex mutex_;
  mutable std::vector<Span> spans_;
};

/// The library's reader of one stripe. The file must outlive it.
std::unique_ptr<orc::Reader> library_reader(const storage::Reader& file, const Tail& tail, const Stripe& stripe,
                                            orc::MemoryPool& pool);

/// Gives the library memory that the job's account sees. Throws Malformed for a block over the limit, which is how a
/// damaged length shows.
class BoundedPool final : public orc::MemoryPool {
 public:
  explicit BoundedPool(std::uint64_t limit = UINT64_MAX) : limit_(limit) {}

  char* malloc(std::uint64_t size) override;
  void free(char* block) override;

 private:
  std::uint64_t limit_;
};

/// Rethrows the exception that is being handled. If it is about a file's contents, it becomes an Error with the path.
[[noreturn]] void blame_file(const std::string& path);

/// Runs a step that reads the file at `path`.
template <typename Step>
auto reading(const std::string& path, Step step) {
  try {
    return step();
  } catch (const std::exception&) {
    blame_file(path);
  }
}

}  // namespace dipper::engine::duck::orcfile
