// A CSV file that no table describes. A value of the sample must fit the type that was inferred from the sample.
#include "common/strings/text.h"
#include "formats/inference/csv_format.h"
#include "formats/inference/csv_shape.h"
#include "formats/inference/csv_types.h"
#include "rows.h"

namespace dipper::fuzz {
namespace {

namespace inference = formats::inference;

void parse_csv(std::string_view input) {
  constexpr std::size_t kMostBytes = 2000;
  input = input.substr(0, kMostBytes);
  inference::CsvShape shape = inference::shape_of_csv(input, /*is_all=*/true, {});
  require(shape.first_row <= input.size(), "the rows begin within the file");
  if (shape.names.empty()) return;

  inference::CsvTypes types;
  for (const std::string& name : shape.names) types.column(name);
  formats::CsvRows cutter({shape.dialect.separator}, shape.names.size());
  std::vector<std::string_view> lines;
  for (const std::string_view line : split(input.substr(shape.first_row), '\n')) {
    if (shape.is_filler(line) || line.find('\r') != std::string_view::npos || !cutter.cut(line).empty()) continue;
    if (cutter.count() > shape.names.size() || utf8::repair(line) != line) continue;
    auto name = shape.names.begin();
    for (const formats::CsvRows::Cell& cell : cutter.cells()) types.column(*name++).add(cutter.text_of(cell));
    lines.push_back(line);
  }
  const inference::CsvTypes::Found found = types.found({});
  require(found.columns.size() == shape.names.size(), "the names are distinct");

  shape.dialect.styles = found.styles;
  const std::unique_ptr<formats::Format> format = inference::make_inferred_csv_format({found.columns});
  const auto decoder = dynamic_cast<formats::SeparatedFormat&>(*format).file_decoder(shape.dialect, shape.names.size());
  Rows rows(types_of(found.columns), formats::Projection::whole());
  for (const std::string_view line : lines) {
    const Buffer bytes = padded(line, shape.dialect.separator[0]);
    const std::string_view value = bytes.view();
    const std::size_t row = rows.add(*decoder, {&value, 1});
    if (rows.has_faults(row)) require(false, "a sampled row fits its types", rows.text(row));
  }
}

std::vector<std::string> csv_seeds() {
  return {"id,name,price,added\n1,Ann,2.5,2031-04-09\n2,\"Wu, Di\",1e-05,2031-04-23 07:05:00\n,,,\n",
          "sep=;\nPreise;;\n\nNr;Preis;Tag\n007;1.234,5;23.04.2031\n8;-2,25;1.5.2031 7:05\n",
          "a\tb\tc\n9223372036854775808\t1,234,567\t4/23/2031 1:05 PM\nNULL\t0.12345678901234567890123\t9-Apr-2031\n",
          "My customers\n\nid\ntrue\nFALSE\n"};
}

const Target kCsv("csv", csv_seeds, parse_csv);

}  // namespace
}  // namespace dipper::fuzz
