#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "lake/layout.h"
#include "storage/storage.h"

namespace dipper::lake {

/// The end of a text file's name, which says how it is compressed. Throws Unsupported for another codec than zlib's.
std::string text_suffix(const Layout& layout);

/// Writes one text file that reads back as the same rows. The layout and the cancellation must outlive it.
/// Calls throw Error. Not thread-safe.
class TextWriter {
 public:
  TextWriter(const Layout& layout, std::unique_ptr<storage::Writer> file, const Cancellation& cancellation);

  void write(const formats::RowsView& rows);
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void finish();

 private:
  void write_skipped_lines(std::int64_t count);

  const Layout& layout_;
  std::unique_ptr<storage::Writer> file_;
  std::unique_ptr<formats::Encoder> encoder_;
  std::string text_;
  std::uint64_t size_ = 0;
};

}  // namespace dipper::lake
