#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "common/types/type.h"
#include "formats/text/time_zone.h"
#include "formats/vectors/column.h"

namespace dipper::formats {

/// Appends one result's text as its rows come.
class RowPrinter {
 public:
  virtual ~RowPrinter() = default;

  virtual void add(const RowsView& rows, std::string& out) = 0;
  virtual void end(std::string& out) = 0;
};

/// What a printer must know of a result. All of it must outlive the printer.
struct Printed {
  std::span<const Field> columns;
  /// They tell columns of one name apart.
  std::span<const std::string> headings;
  const TimeZone& zone;
};

struct Delimited {
  enum class Form : std::uint8_t {
    /// Tabs and raw values, as Hive's command line prints.
    Tsv,
    /// RFC 4180.
    Csv,
    /// CSV that a spreadsheet opens as UTF-8, and in which it finds no formula.
    Spreadsheet,
  };

  Form form = Form::Tsv;
  bool has_header = true;
  bool null_as_empty = false;
};

std::unique_ptr<RowPrinter> make_delimited_printer(const Printed& result, Delimited options);

enum class JsonRows : bool { Lines, Array };
/// An object for each row.
std::unique_ptr<RowPrinter> make_json_printer(const Printed& result, JsonRows form);

}  // namespace dipper::formats
