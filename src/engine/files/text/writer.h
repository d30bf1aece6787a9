#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "engine/files/encoder.h"
#include "engine/files/text/options.h"
#include "formats/text/charset.h"
#include "lake/layout.h"
#include "storage/storage.h"

namespace dipper::engine::duck {

/// The file name suffix that shows a text file's compression. Throws Unsupported for a codec that zlib lacks.
std::string text_suffix(const Properties& properties);

/// The lines that read back as the rows, in UTF-8. Throws Error.
EncodedGroup encode_lines(const lake::Layout& layout, const TextOptions& options, duckdb::ColumnDataCollection& rows,
                          const Cancellation& cancellation);

/// Writes one text file from the groups of `encode_lines`. The layout and the options must outlive the writer. Calls
/// throw Error.
class TextWriter final : public FileWriter {
 public:
  TextWriter(const lake::Layout& layout, const TextOptions& options, std::unique_ptr<storage::Writer> file);

  void write(EncodedGroup rows) override;
  bool is_full() override { return size_ > layout_.file_bytes; }
  void finish() override;

 private:
  void write_skipped_lines(std::int64_t count);
  void append(std::string_view text);
  [[noreturn]] void refuse_characters(std::string_view text);

  const lake::Layout& layout_;
  const TextOptions& options_;
  std::unique_ptr<storage::Writer> file_;
  std::optional<formats::Charset> charset_;
  std::uint64_t size_ = 0;
};

}  // namespace dipper::engine::duck
