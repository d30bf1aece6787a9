#include "formats/avro/reader.h"

#include "common/strings/text.h"
#include "formats/text/printing.h"

namespace dipper::formats::avro {

std::string Reader::json_text(const Node& node) {
  if (!cells_) cells_ = std::make_unique<Batch>(std::vector<Type>{Kind::String, Kind::Binary});
  std::string text;
  print(node, 0, text);
  return text;
}

void Reader::print(const Node& node, int depth, std::string& out) {
  if (node.form == Form::Union) return print(*node.parts[take_index(in, node.parts.size(), "a union")], depth, out);
  const bool is_array = node.form == Form::Array;
  if (node.column_type || !(is_array || node.form == Form::Record || node.form == Form::Map)) {
    return print_scalar(node, out);
  }
  check_depth(depth);
  out += is_array ? '[' : '{';
  const std::size_t start = out.size();
  const auto add = [&](std::string_view key, const Node& type) {
    if (out.size() > start) out += ',';
    if (!is_array) {
      print_json_string(out, key);
      out += ':';
    }
    print(type, depth + 1, out);
  };
  for (const Member& member : node.members) {
    // A record's fields may take no bytes, so only this bounds the text by the value's size.
    if (member.type->size == 0 && member.type->form == Form::Record && items_left_-- == 0) {
      throw Malformed("the value has too many records without data");
    }
    add(member.name, *member.type);
  }
  if (node.form != Form::Record) for_each_item([&] { add(is_array ? "" : take_sized(in), *node.parts[0]); });
  out += is_array ? ']' : '}';
}

void Reader::print_scalar(const Node& node, std::string& out) {
  if (node.form == Form::Null) return void(out += "null");
  if (cells_used_ == kBatchRows) {
    cells_->clear();
    cells_used_ = 0;
  }
  const std::size_t row = cells_used_++;
  const bool is_binary = !node.column_type && (node.form == Form::Bytes || node.form == Form::Fixed);
  const std::size_t column = is_binary ? 1 : 0;
  read(Step{&node}, cells_->writer(column), row);
  const RowsView rows = cells_->view(cells_used_);
  const ColumnReader& cell = rows.columns[column];
  const bool is_number = node.form <= Form::Double ? !node.logical.counts_ticks()
                                                   : node.logical.meaning == Meaning::Decimal ||
                                                         node.logical.meaning == Meaning::VariableScaleDecimal;
  // JSON has no NaN or Infinity.
  const bool is_bare = node.form == Form::Boolean || (is_number && is_digit(cell.text(row).back()));
  is_bare ? void(out += cell.text(row)) : print_json(out, cell, row, clock_.zone);
}

}  // namespace dipper::formats::avro
