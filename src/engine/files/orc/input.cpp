#include "engine/files/orc/input.h"

#include <duckdb/common/exception.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::engine::duck::orcfile {
namespace {

class LibraryInput final : public orc::InputStream {
 public:
  explicit LibraryInput(const storage::Reader& file) : file_(file), size_(file.stamp().size) {}

  [[nodiscard]] std::uint64_t getLength() const override { return size_; }
  [[nodiscard]] std::uint64_t getNaturalReadSize() const override {
    return file_.is_remote() ? kRequestBytes : 128 << 10;
  }
  [[nodiscard]] const std::string& getName() const override { return name_; }

  void read(void* into, std::uint64_t length, std::uint64_t offset) override {
    expect(offset <= size_ && length <= size_ - offset, "an offset in it lies past its end");
    if (length > 0) file_.read(offset, {static_cast<char*>(into), length});
  }

 private:
  const storage::Reader& file_;
  std::uint64_t size_;
  std::string name_ = "the file";
};

}  // namespace

void ReadAhead::announce(const std::vector<Range>& ranges) {
  // A gap of this size takes about as long to fetch as a request takes to start.
  constexpr std::uint64_t kGapBytes = 512 << 10;
  if (!is_remote()) return;
  const std::scoped_lock lock(mutex_);
  const std::size_t before = spans_.size();
  for (const Range& range : ranges) {
    if (range.bytes > kRequestBytes) continue;
    Range* const last = spans_.size() > before ? &spans_.back().range : nullptr;
    if (last != nullptr && range.offset <= last->offset + last->bytes + kGapBytes &&
        range.offset + range.bytes <= last->offset + kRequestBytes) {
      last->bytes = range.offset + range.bytes - last->offset;
    } else {
      spans_.push_back({range});
    }
  }
}

void ReadAhead::read(std::uint64_t offset, std::span<char> bytes) const {
  std::unique_lock lock(mutex_);
  for (Span& span : spans_) {
    if (offset < span.range.offset || offset + bytes.size() > span.range.offset + span.range.bytes) continue;
    if (span.bytes.empty()) span.bytes = read_bytes(file_, span.range.offset, span.range.bytes);
    span.bytes.copy(bytes.data(), bytes.size(), offset - span.range.offset);
    return;
  }
  lock.unlock();
  file_.read(offset, bytes);
}

std::unique_ptr<orc::Reader> library_reader(const storage::Reader& file, const Tail& tail, const Stripe& stripe,
                                            orc::MemoryPool& pool) {
  thread_local std::ostream nowhere(nullptr);
  orc::ReaderOptions options;
  options.setSerializedFileTail(tail.for_library(stripe)).setMemoryPool(pool).setErrorStream(nowhere);
  return orc::createReader(std::make_unique<LibraryInput>(file), options);
}

char* BoundedPool::malloc(std::uint64_t size) {
  expect(size <= limit_, "a length in it is too large");
  return static_cast<char*>(operator new(size));
}

void BoundedPool::free(char* block) { operator delete(block); }

void blame_file(const std::string& path) {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const duckdb::Exception&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& failure) {
    const bool is_worded = dynamic_cast<const formats::BadValue*>(&failure) != nullptr;
    const std::string reason = utf8::repair(first_line(failure.what()));
    if (reason.starts_with("Time zone file")) {
      throw Error(ErrorCode::InvalidArgument, "the ORC library finds no time zones in the folder that TZDIR names",
                  Hint{"unset TZDIR, and Dipper uses its own"});
    }
    throw Error(ErrorCode::BadRecord,
                fmt::format("cannot read {} as ORC: {}", utf8::repair(path),
                            is_worded ? reason : fmt::format("it is damaged ({})", reason)),
                Hint{"repair the file, or move it out of the table's folder"});
  }
}

}  // namespace dipper::engine::duck::orcfile
