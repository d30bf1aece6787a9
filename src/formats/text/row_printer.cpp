#include "formats/text/row_printer.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "common/strings/text.h"
#include "formats/text/printing.h"

namespace dipper::formats {
namespace {

/// Puts an apostrophe before whatever a spreadsheet could take for a formula. One that separates cells by another
/// character than the comma ignores the quotes, so each such character can begin a cell too.
std::string without_formulas(std::string_view text) {
  constexpr std::array<std::string_view, 8> kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  std::string guarded;
  for (bool begins_cell = true; !text.empty(); text.remove_prefix(1)) {
    const char c = text[0];
    if (begins_cell && std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.starts_with(sign); })) {
      guarded += '\'';
    }
    guarded += c;
    const bool is_skipped = c == ' ' || c == '"' || static_cast<unsigned char>(c) < ' ';
    begins_cell = c == ';' || c == '\t' || c == '\r' || c == '\n' || (begins_cell && is_skipped);
  }
  return guarded;
}

class DelimitedPrinter final : public RowPrinter {
 public:
  DelimitedPrinter(const Printed& result, Delimited options) : result_(result), options_(options) {}

  void add(const RowsView& rows, std::string& out) override {
    end(out);
    for (std::size_t row = 0; row < rows.size; ++row) {
      line(out, [&](std::size_t index) {
        const ColumnReader& column = rows.columns[index];
        const Type& type = column.type();
        if (type.is_numeric() || options_.form != Form::Spreadsheet) return append_value(out, column, row);
        std::string text;
        append_value(text, column, row);
        out += without_formulas(text);
      });
    }
  }

  void end(std::string& out) override {
    if (std::exchange(has_begun_, true)) return;
    const bool is_for_spreadsheet = options_.form == Form::Spreadsheet;
    if (is_for_spreadsheet) out += kByteOrderMark;
    if (!options_.has_header) return;
    line(out, [&](std::size_t index) {
      out += is_for_spreadsheet ? without_formulas(result_.headings[index]) : result_.headings[index];
    });
  }

 private:
  using Form = Delimited::Form;

  void append_value(std::string& out, const ColumnReader& column, std::size_t row) const {
    if (column.is_null(row) && options_.null_as_empty) return;
    (options_.form == Form::Spreadsheet ? print_readable : print_value)(out, column, row, result_.zone);
  }

  template <typename Append>
  void line(std::string& out, Append append) const {
    const bool is_csv = options_.form != Form::Tsv;
    const char separator = is_csv ? ',' : '\t';
    const std::size_t width = result_.columns.size();
    for (std::size_t column = 0; column < width; ++column) {
      const std::size_t start = out.size();
      append(column);
      // A lone empty field is quoted, because readers skip an empty line.
      if (is_csv && (out.find_first_of(",\"\r\n", start) != std::string::npos || (width == 1 && out.size() == start))) {
        out.replace(start, out.size() - start, in_quotes(std::string_view(out).substr(start), '"'));
      }
      out += column + 1 < width ? separator : '\n';
    }
  }

  Printed result_;
  Delimited options_;
  bool has_begun_ = false;
};

class JsonPrinter final : public RowPrinter {
 public:
  JsonPrinter(const Printed& result, JsonRows form) : zone_(result.zone), in_array_(form == JsonRows::Array) {
    for (const Field& column : result.columns) {
      const bool repeated = std::ranges::count(result.columns, column.name, &Field::name) > 1;
      std::string key = keys_.empty() ? "{" : ",";
      print_json_string(key, repeated ? result.headings[keys_.size()] : column.name);
      keys_.push_back(key + ":");
    }
  }

  void add(const RowsView& rows, std::string& out) override {
    for (std::size_t row = 0; row < rows.size; ++row) {
      if (in_array_) out += std::exchange(has_begun_, true) ? ",\n" : "[\n";
      for (std::size_t column = 0; column < keys_.size(); ++column) {
        print_json(out += keys_[column], rows.columns[column], row, zone_);
      }
      out += in_array_ ? "}" : "}\n";
    }
  }

  void end(std::string& out) override {
    if (in_array_) out += has_begun_ ? "\n]\n" : "[]\n";
  }

 private:
  const TimeZone& zone_;
  bool in_array_;
  std::vector<std::string> keys_;
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<RowPrinter> make_delimited_printer(const Printed& result, Delimited options) {
  return std::make_unique<DelimitedPrinter>(result, options);
}

std::unique_ptr<RowPrinter> make_json_printer(const Printed& result, JsonRows form) {
  return std::make_unique<JsonPrinter>(result, form);
}

}  // namespace dipper::formats
