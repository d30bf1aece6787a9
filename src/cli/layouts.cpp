#include "cli/layouts.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/text/printing.h"

namespace dipper::cli {
namespace {

using formats::RowsView;

class BasePrinter : public RowPrinter {
 public:
  BasePrinter(const session::Result& result, const OutputOptions& options) : result_(result), options_(options) {}

 protected:
  void append_value(std::string& out, const formats::ColumnReader& column, std::size_t row) const {
    if (!options_.null_as_empty || !column.is_null(row)) formats::print_value(out, column, row, result_.zone);
  }

  [[nodiscard]] const session::Result& result() const { return result_; }
  [[nodiscard]] const OutputOptions& options() const { return options_; }

 private:
  const session::Result& result_;
  const OutputOptions& options_;
};

/// Tabs and raw values, as Hive's command line prints; or RFC 4180.
class DelimitedPrinter final : public BasePrinter {
 public:
  using BasePrinter::BasePrinter;

  void add(const RowsView& rows, std::string& out) override {
    end(out);
    for (std::size_t row = 0; row < rows.size; ++row) {
      line(out, [&](std::size_t column) { append_value(out, rows.columns[column], row); });
    }
  }

  void end(std::string& out) override {
    if (!std::exchange(started_, true) && options().header) {
      line(out, [&](std::size_t column) { out += result().headings[column]; });
    }
  }

 private:
  template <typename Append>
  void line(std::string& out, Append append) const {
    const bool is_csv = options().layout == Layout::Csv;
    const char separator = is_csv ? ',' : '\t';
    const std::size_t width = result().columns.size();
    for (std::size_t column = 0; column < width; ++column) {
      const std::size_t start = out.size();
      append(column);
      // A lone empty field is quoted, because readers skip an empty line.
      if (is_csv && (out.find_first_of(",\"\r\n", start) != std::string::npos || (width == 1 && out.size() == start))) {
        quote(out, start);
      }
      out += column + 1 < width ? separator : '\n';
    }
  }

  static void quote(std::string& out, std::size_t start) {
    const std::string field = out.substr(start);
    out.resize(start);
    out += '"';
    for (const char c : field) out.append(c == '"' ? 2 : 1, c);
    out += '"';
  }

  bool started_ = false;
};

/// An object for each row, as lines or in one array.
class JsonPrinter final : public BasePrinter {
 public:
  JsonPrinter(const session::Result& result, const OutputOptions& options)
      : BasePrinter(result, options), in_array_(options.layout == Layout::Json) {
    for (const Field& column : result.columns) {
      const bool repeated = std::ranges::count(result.columns, column.name, &Field::name) > 1;
      std::string key = keys_.empty() ? "{" : ",";
      formats::print_json_string(key, repeated ? result.headings[keys_.size()] : column.name);
      keys_.push_back(key + ":");
    }
  }

  void add(const RowsView& rows, std::string& out) override {
    for (std::size_t row = 0; row < rows.size; ++row) {
      if (in_array_) out += std::exchange(started_, true) ? ",\n" : "[\n";
      for (std::size_t column = 0; column < keys_.size(); ++column) {
        formats::print_json(out += keys_[column], rows.columns[column], row, result().zone);
      }
      out += in_array_ ? "}" : "}\n";
    }
  }

  void end(std::string& out) override {
    if (in_array_) out += started_ ? "\n]\n" : "[]\n";
  }

 private:
  bool in_array_;
  std::vector<std::string> keys_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<RowPrinter> make_printer(const session::Result& result, const OutputOptions& options) {
  switch (options.layout) {
    case Layout::Table:
    case Layout::Vertical:
      return make_table_printer(result, options);
    case Layout::Json:
    case Layout::JsonLines:
      return std::make_unique<JsonPrinter>(result, options);
    default:
      return std::make_unique<DelimitedPrinter>(result, options);
  }
}

}  // namespace dipper::cli
