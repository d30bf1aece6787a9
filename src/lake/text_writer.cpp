#include "lake/text_writer.h"

#include <fmt/format.h>

#include "common/text.h"
#include "lake/partition_name.h"

namespace dipper::lake {

TextWriter::TextWriter(const Layout& layout, std::unique_ptr<storage::Writer> file, const Cancellation& cancellation)
    : layout_(layout), file_(std::move(file)), encoder_(layout.text->encoder(cancellation)) {
  write_skipped_lines(layout.header_lines);
}

void TextWriter::write(const formats::RowsView& rows) {
  text_.clear();
  for (std::size_t row = 0; row < rows.size; ++row) {
    const std::size_t start = text_.size();
    try {
      encoder_->encode(rows.columns, row, text_);
    } catch (const formats::UnfitColumn& bad) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("cannot write the column `{}` of `{}`: {}",
                                                          layout_.columns[bad.column].name, layout_.name, bad.what()));
    }
    const std::string_view line = std::string_view(text_).substr(start);
    if (line.find('\n') != std::string_view::npos || line.find('\r') != std::string_view::npos) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the text table `{}` cannot hold the line break in {}", layout_.name, excerpt(line)),
                  Hint{"use Parquet or JSON, or ESCAPED BY with the property serialization.escape.crlf"});
    }
    // An empty line could be taken for no row. A reader ignores the field that a separator adds.
    if (line.empty()) text_ += layout_.text->field_separator();
    text_ += '\n';
  }
  file_->append(text_);
  size_ += text_.size();
}

void TextWriter::finish() {
  write_skipped_lines(layout_.footer_lines);
  file_->finish();
}

void TextWriter::write_skipped_lines(std::int64_t count) {
  std::vector<std::string> names;
  for (const Field& column : layout_.columns) names.push_back(escape(column.name));
  for (; count > 0; --count) file_->append(join(names, layout_.text->field_separator()) + '\n');
}

}  // namespace dipper::lake
