#include "formats/results/row_printer.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "common/strings/text.h"
#include "formats/results/line_encoder.h"
#include "formats/text/escaping.h"

namespace dipper::formats {
namespace {

using Form = Delimited::Form;

/// Puts an apostrophe before whatever a spreadsheet could take for a formula. One that separates cells by another
/// character than the comma ignores the quotes, so each such character can begin a cell too.
void print_without_formulas(Printout& out, std::string_view text) {
  constexpr std::array<std::string_view, 8> kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  for (bool begins_cell = true; !text.empty(); text.remove_prefix(1)) {
    const char c = text[0];
    if (begins_cell && std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.starts_with(sign); })) {
      out += '\'';
    }
    out += c;
    const bool is_skipped = c == ' ' || c == '"' || static_cast<unsigned char>(c) < ' ';
    begins_cell = c == ';' || c == '\t' || c == '\r' || c == '\n' || (begins_cell && is_skipped);
  }
}

void guard_formulas(PrintedCells& cells) {
  // The wide signs all begin with the byte 0xEF.
  const auto may_begin_sign = [](auto byte) {
    return (byte == '=') | (byte == '+') | (byte == '-') | (byte == '@') | (byte == 0xEF);
  };
  rewrite_cells(cells, may_begin_sign, print_without_formulas);
}

void quote_for_csv(PrintedCells& cells) {
  const auto needs_quotes = [](auto byte) { return (byte == ',') | (byte == '"') | (byte == '\r') | (byte == '\n'); };
  rewrite_cells(cells, needs_quotes, [](Printout& out, std::string_view cell) {
    char* end = out.room((2 * cell.size()) + 2);
    *end++ = '"';
    for (const char byte : cell) {
      end[0] = end[1] = byte;
      end += byte == '"' ? 2 : 1;
    }
    *end++ = '"';
    out.advance_to(end);
  });
}

/// A lone empty field is quoted, because readers skip an empty line.
void quote_empty(PrintedCells& cells) {
  PrintedCells quoted;
  quoted.restart(cells.size());
  for (std::size_t index = 0; index < cells.size(); ++index) {
    quoted.out() += cells[index].empty() ? "\"\"" : cells[index];
    quoted.end_cell();
  }
  cells = std::move(quoted);
}

void escape_for_json(PrintedCells& cells) { rewrite_cells(cells, kIsSpecialInJson, append_json_escaped<Printout>); }

/// The steps that make text fit a delimited line.
std::vector<Escape> text_escapes(Form form, bool is_alone) {
  std::vector<Escape> escapes;
  if (form == Form::Spreadsheet) escapes.push_back(guard_formulas);
  if (form != Form::Tsv) escapes.push_back(quote_for_csv);
  if (form != Form::Tsv && is_alone) escapes.push_back(quote_empty);
  return escapes;
}

std::string header_line(const Printed& result, const std::vector<LineField>& fields,
                        const std::vector<Escape>& escapes) {
  PrintedCells headings;
  for (const std::string& heading : result.headings) {
    headings.out() += heading;
    headings.end_cell();
  }
  for (const Escape escape : escapes) escape(headings);
  std::string line;
  for (std::size_t index = 0; index < fields.size(); ++index) line.append(fields[index].before).append(headings[index]);
  return line + '\n';
}

LineField json_string_field(std::string before, ValueForm form) {
  return {std::move(before), "null", form, {escape_for_json}, /*is_quoted=*/true};
}

}  // namespace

std::string_view RowPrinter::add(const EncodedRows& rows, std::size_t count) {
  const std::string_view text = rows.lanes[0].joined(0, count);
  if (count == 0 || std::exchange(has_begun_, true)) return text;
  return beginning_.assign(frame_.head).append(text.substr(frame_.separator_size));
}

std::string_view RowPrinter::end() { return std::exchange(has_begun_, false) ? frame_.tail : frame_.empty; }

RowPrinter delimited_printer(const Printed& result, Delimited options) {
  const bool is_for_spreadsheet = options.form == Form::Spreadsheet;
  const bool is_alone = result.columns.size() == 1;
  const std::vector<Escape> escapes = text_escapes(options.form, is_alone);
  const char* const separator = options.form == Form::Tsv ? "\t" : ",";
  const char* const nothing = is_alone && options.form != Form::Tsv ? "\"\"" : "";
  std::vector<LineField> fields;
  for (const Field& column : result.columns) {
    fields.push_back({fields.empty() ? "" : separator, options.null_as_empty ? nothing : "NULL",
                      is_for_spreadsheet ? ValueForm::Readable : ValueForm::Hive,
                      column.type.is_numeric() ? std::vector<Escape>() : escapes});
  }
  std::string head(is_for_spreadsheet ? kByteOrderMark : "");
  if (options.has_header) head += header_line(result, fields, escapes);
  return {std::make_shared<LineEncoder>(std::move(fields), "\n", result.zone), {.head = head, .empty = head}};
}

RowPrinter json_printer(const Printed& result, JsonRows form) {
  const bool is_array = form == JsonRows::Array;
  const char* const opening = is_array ? ",\n{" : "{";
  std::vector<LineField> fields;
  for (const auto& [name, type] : result.columns) {
    const bool is_repeated = std::ranges::count(result.columns, name, &Field::name) > 1;
    std::string key = fields.empty() ? opening : ",";
    append_json_string(key, is_repeated ? result.headings[fields.size()] : name);
    key += ':';
    const bool is_string = type.is_text() || type.is_time() || type.is_interval();
    fields.push_back(is_string ? json_string_field(key, ValueForm::Hive) : LineField{key, "null", ValueForm::Json});
  }
  return {std::make_shared<LineEncoder>(std::move(fields), is_array ? "}" : "}\n", result.zone),
          is_array ? RowPrinter::Frame{"[", 1, "\n]\n", "[]\n"} : RowPrinter::Frame{}};
}

RowPrinter json_strings_printer(const Printed& result, std::string head, std::string tail) {
  std::vector<LineField> fields(result.columns.size(), json_string_field(",", ValueForm::Readable));
  fields[0].before = ",[";
  return {std::make_shared<LineEncoder>(std::move(fields), "]", result.zone), {std::move(head), 1, std::move(tail)}};
}

}  // namespace dipper::formats
