#include "engine/files/text/writer.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/duck/bridge.h"
#include "engine/files/text/framing.h"
#include "lake/partition_name.h"
#include "settings/files.h"

namespace dipper::engine::duck {
namespace {

class DeflatingWriter final : public storage::Writer {
 public:
  DeflatingWriter(std::unique_ptr<storage::Writer> file, bool as_gzip) : file_(std::move(file)), block_(256 << 10, 0) {
    constexpr int kMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + (as_gzip ? 16 : 0), kMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  DeflatingWriter(const DeflatingWriter&) = delete;
  DeflatingWriter& operator=(const DeflatingWriter&) = delete;
  ~DeflatingWriter() override { deflateEnd(&stream_); }

  void append(std::string_view bytes) override { pass_on(bytes, Z_NO_FLUSH); }

  void finish() override {
    pass_on({}, Z_FINISH);
    file_->finish();
  }

 private:
  void pass_on(std::string_view bytes, int flush) {
    stream_.next_in = const_cast<Bytef*>(unsigned_data(bytes));
    stream_.avail_in = bytes.size();
    do {
      stream_.next_out = unsigned_data(block_);
      stream_.avail_out = block_.size();
      deflate(&stream_, flush);
      file_->append(std::string_view(block_).substr(0, block_.size() - stream_.avail_out));
    } while (stream_.avail_out == 0);
  }

  std::unique_ptr<storage::Writer> file_;
  std::string block_;
  z_stream stream_{};
};

struct EncodedLines final : duckdb::PreparedBatchData {
  std::string text;
};

void check_line(std::string_view line, const lake::Layout& layout, const TextOptions& options) {
  if (line.find('\n') == std::string_view::npos && line.find('\r') == std::string_view::npos) return;
  const bool is_quoted = options.separated() != nullptr && options.separated()->is_quoted() == true;
  if (is_quoted && line.size() <= kMaxBrokenRowBytes - kReadPadding) return;
  throw Error(
      ErrorCode::InvalidArgument,
      fmt::format("the text table `{}` cannot hold the line break in {}", layout.name, excerpt(line)),
      Hint{is_quoted ? fmt::format("use Parquet or JSON for such a row of over {} MiB", kMaxBrokenRowBytes >> 20)
                     : "use Parquet, JSON or CSV, or ESCAPED BY with the property serialization.escape.crlf"});
}

}  // namespace

std::string text_suffix(const Properties& properties) {
  if (!settings::kCompressOutput.read(properties)) return "";
  const std::string codec = settings::kOutputCodec.read(properties);
  if (codec.ends_with(".GzipCodec")) return ".gz";
  if (codec.ends_with(".DefaultCodec") || codec.ends_with(".DeflateCodec")) return ".deflate";
  throw Error(ErrorCode::Unsupported, fmt::format("text cannot be written with the codec {}", excerpt(codec)),
              Hint{fmt::format("SET {}=org.apache.hadoop.io.compress.GzipCodec", settings::kOutputCodec.key)});
}

EncodedGroup encode_lines(const lake::Layout& layout, const TextOptions& options, duckdb::ColumnDataCollection& rows,
                          const Cancellation& cancellation) {
  const std::unique_ptr<formats::Encoder> encoder = options.line_format->encoder(cancellation);
  auto lines = duckdb::make_uniq<EncodedLines>();
  std::string& text = lines->text;
  text.reserve(rows.SizeInBytes());
  for (duckdb::DataChunk& chunk : rows.Chunks()) {
    std::vector<formats::ColumnReader> readers;
    for (const Field& column : layout.columns) {
      readers.push_back(reader_of(chunk.data[readers.size()], column.type, chunk.size()));
    }
    for (std::size_t row = 0; row < chunk.size(); ++row) {
      const std::size_t start = text.size();
      try {
        encoder->encode(readers, row, text);
      } catch (const formats::UnfitColumn& bad) {
        throw Error(ErrorCode::InvalidArgument, fmt::format("cannot write the column `{}` of `{}`: {}",
                                                            layout.columns[bad.column].name, layout.name, bad.what()));
      }
      const std::string_view line = std::string_view(text).substr(start);
      check_line(line, layout, options);
      // An empty line could be taken for no row. A reader ignores the field that a separator adds.
      if (line.empty()) text += options.line_format->field_separator();
      text += '\n';
    }
  }
  return lines;
}

TextWriter::TextWriter(const lake::Layout& layout, const TextOptions& options, std::unique_ptr<storage::Writer> file)
    : layout_(layout), options_(options), file_(std::move(file)) {
  if (const std::string suffix = text_suffix(layout.definition.properties); !suffix.empty()) {
    file_ = std::make_unique<DeflatingWriter>(std::move(file_), suffix == ".gz");
  }
  if (!options.encoding.empty()) charset_.emplace(options.encoding);
  write_skipped_lines(options.header_lines);
}

void TextWriter::write(EncodedGroup rows) { append(rows->Cast<EncodedLines>().text); }

void TextWriter::append(std::string_view text) {
  std::string encoded;
  if (charset_) {
    encoded = charset_->encode(text);
    if (charset_->decode(encoded) != text) refuse_characters(text);
    // Only the file's first text keeps the byte order mark that some encodings put in front.
    const std::size_t mark = (2 * charset_->encode("a").size()) - charset_->encode("aa").size();
    text = std::string_view(encoded).substr(size_ == 0 ? 0 : std::min(mark, encoded.size()));
  }
  file_->append(text);
  size_ += text.size();
}

void TextWriter::refuse_characters(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto lost = std::ranges::find_if(
      lines, [&](std::string_view line) { return charset_->decode(charset_->encode(line)) != line; });
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("cannot write `{}`: {} has no code for a character in {}", layout_.name, options_.encoding,
                          excerpt(lost != lines.end() ? *lost : text)),
              Hint{"write to a table without serialization.encoding, which has UTF-8"});
}

void TextWriter::finish() {
  write_skipped_lines(options_.footer_lines);
  file_->finish();
}

void TextWriter::write_skipped_lines(std::int64_t count) {
  std::vector<std::string> names;
  for (const Field& column : layout_.columns) names.push_back(lake::escape(column.name));
  for (; count > 0; --count) append(join(names, options_.line_format->field_separator()) + '\n');
}

}  // namespace dipper::engine::duck
