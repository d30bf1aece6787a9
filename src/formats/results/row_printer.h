#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "common/types/type.h"
#include "formats/text/time_zone.h"

namespace dipper::formats {

struct EncodedRows;
class RowEncoder;

/// What a printer must know of a result, which has at least one column.
struct Printed {
  std::span<const Field> columns;
  /// They tell columns of one name apart.
  std::span<const std::string> headings;
  const TimeZone& zone;
};

/// Puts one result's text together from the batches that its encoder made. A view is valid until the next call, and
/// while the batch is unchanged.
class RowPrinter {
 public:
  /// The text around the rows.
  struct Frame {
    std::string head;
    /// The size of the separator that each row begins with, and that the first row loses.
    std::size_t separator_size = 0;
    std::string tail;
    /// The whole text of a result without rows.
    std::string empty;
  };

  RowPrinter(std::shared_ptr<const RowEncoder> encoder, Frame frame)
      : encoder_(std::move(encoder)), frame_(std::move(frame)) {}

  [[nodiscard]] const std::shared_ptr<const RowEncoder>& encoder() const { return encoder_; }
  /// The text for the first `count` rows of the next batch.
  std::string_view add(const EncodedRows& rows, std::size_t count);
  /// The text that ends the result. Rows that are added afterwards begin a new text.
  std::string_view end();

 private:
  std::shared_ptr<const RowEncoder> encoder_;
  Frame frame_;
  bool has_begun_ = false;
  std::string beginning_;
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

RowPrinter delimited_printer(const Printed& result, Delimited options);

enum class JsonRows : bool { Lines, Array };
/// An object for each row.
RowPrinter json_printer(const Printed& result, JsonRows form);
/// An array for each row, between `head` and `tail`, or nothing for no rows. Each value is null or a string for a
/// person, so that no reader of JSON rounds a number.
RowPrinter json_strings_printer(const Printed& result, std::string head, std::string tail);

}  // namespace dipper::formats
