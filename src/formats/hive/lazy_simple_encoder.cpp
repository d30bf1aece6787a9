#include <fmt/format.h>

#include "common/strings/text.h"
#include "formats/hive/lazy_simple.h"
#include "formats/text/base64.h"
#include "formats/text/printing.h"

namespace dipper::formats::lazy_simple {
namespace {

class LazySimpleEncoder final : public Encoder {
 public:
  explicit LazySimpleEncoder(const Options& options) : options_(options) {}

  void encode(Sources columns, std::size_t row, std::string& out) override {
    const std::string& separator = options_.marks.separator;
    const std::size_t start = out.size();
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (column > 0) separator.size() == 1 ? out += separator[0] : out += separator;
      const bool takes_rest = options_.last_takes_rest && column + 1 == columns.size();
      blame(column, [&] { write_column(columns[column], row, takes_rest, out); });
    }
    // A reader drops one line break from the end, and ignores the field that a separator adds.
    if (out.size() > start && out.back() == '\n') out += options_.last_takes_rest ? "\n" : separator;
  }

 private:
  void write_column(const ColumnReader& column, std::size_t row, bool takes_rest, std::string& out) {
    const std::string& separator = options_.marks.separator;
    const std::size_t start = out.size();
    const bool is_quoted = options_.is_quoted == true;
    cutting_.clear();
    if (!takes_rest && !is_quoted && separator.size() == 1) cutting_.push_back(separator[0]);
    write(column, row, 1, out);
    if (column.is_null(row) || !cutting_.empty() || takes_rest) return;
    const std::string field = out.substr(start);
    if (is_quoted) {
      out.resize(start);
      write_csv_field(field, options_.marks, /*is_quoted=*/false, out);
    } else if (!options_.escape && (field + separator).find(separator) < field.size()) {
      refuse(field, separator, column.type());
    }
  }

  [[noreturn]] static void refuse(std::string_view text, std::string_view separator, const Type& type) {
    throw BadValue(fmt::format("{} holds the separator {}, and would not read back; {}", excerpt(text),
                               excerpt(separator), type.is_text() ? "set escape.delim" : "choose another separator"));
  }

  void write(const ColumnReader& column, std::size_t row, std::size_t level, std::string& out) {
    const Type& type = column.type();
    if (column.is_null(row)) {
      out += options_.parser.null();
    } else if (!type.is_nested()) {
      write_scalar(column, row, out);
    } else if (type.kind == Kind::Union) {
      const std::int64_t tag = column.child(0).integer(row);
      out += std::to_string(tag) + options_.separators[level];
      write(column.child(tag + 1), row, level + 1, out);
    } else if (type.kind == Kind::Struct) {
      for (std::size_t field = 0; field < type.fields.size(); ++field) {
        piece(field == 0, level, out, [&] { write(column.child(field), row, level + 1, out); });
      }
    } else {
      const duckdb_list_entry items = column.items(row);
      for (std::size_t item = items.offset; item < items.offset + items.length; ++item) {
        piece(item == items.offset, level, out, [&] { write_item(column, item, level + 1, out); });
      }
    }
  }

  void write_item(const ColumnReader& column, std::size_t item, std::size_t level, std::string& out) {
    if (column.type().kind == Kind::Array) return write(column.child(0), item, level, out);
    piece(true, level, out, [&] { write(column.child(0), item, level + 1, out); });
    out += options_.separators[level];
    write(column.child(1), item, level + 1, out);
  }

  /// Writes one of the pieces that a reader cuts at the level's separator.
  template <typename Write>
  void piece(bool is_first, std::size_t level, std::string& out, Write write_piece) {
    if (!is_first) out += options_.separators[level];
    cutting_ += options_.separators[level];
    write_piece();
    cutting_.pop_back();
  }

  void write_scalar(const ColumnReader& column, std::size_t row, std::string& out) {
    if (options_.escape && column.type().is_text()) {
      text_.clear();
      print_value(text_, column, row, zone_);
      return write_escaped(out);
    }
    const std::size_t start = out.size();
    if (column.type().kind == Kind::Binary) {
      out += trim_end(encode_base64(column.text(row)), "=");
    } else {
      print_value(out, column, row, zone_);
    }
    const std::string_view text = std::string_view(out).substr(start);
    const std::size_t at = cutting_.size() == 1 ? text.find(cutting_[0]) : text.find_first_of(cutting_);
    if (at != std::string_view::npos) refuse(text, text.substr(at, 1), column.type());
  }

  void write_escaped(std::string& out) const {
    for (const char c : text_) {
      if (options_.escape_line_ends && (c == '\r' || c == '\n')) {
        out += {*options_.escape, c == '\r' ? 'r' : 'n'};
        continue;
      }
      if (c == options_.escape || options_.separators.find(c) != std::string::npos) out += *options_.escape;
      out += c;
    }
  }

  const Options& options_;
  TimeZone zone_;
  /// The separators at which a reader would cut the text that is being written.
  std::string cutting_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const Options& options) { return std::make_unique<LazySimpleEncoder>(options); }

}  // namespace dipper::formats::lazy_simple
