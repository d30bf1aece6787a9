#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/config/properties.h"
#include "formats/inference/csv_cells.h"
#include "formats/inference/numbers.h"

namespace dipper::formats::inference {

/// What one column of CSV has held: each reading that fits all of its values so far.
class SeenCells {
 public:
  /// `text` is without its quotes.
  void add(std::string_view text);

 private:
  friend class CsvTypes;

  void add_number(std::string_view text);
  void add_time(std::string_view text);
  void count_outlier(std::string_view text);

  /// How many values were looked at, and how many of those were of no type but text. `outlier_` is the first of them.
  std::size_t values_ = 0;
  std::size_t outliers_ = 0;
  std::string outlier_;
  /// The first number that looks like a long id which a spreadsheet has rounded.
  std::string rounded_id_;
  bool is_text_ = false;
  bool fit_boolean_ = true;
  std::optional<Numbers> plain_ = Numbers();
  std::optional<Numbers> grouped_ = Numbers();
  std::optional<Numbers> with_comma_ = Numbers();
  /// The largest whole number so short that every numeric type holds it, without its sign.
  std::int64_t short_whole_ = 0;
  /// The most digits after the point in a short number that `plain_` has taken.
  std::size_t short_scale_ = 0;
  bool has_digit_ = false;
  bool has_point_ = false;
  bool has_comma_ = false;
  bool fit_plain_time_ = true;
  bool fit_day_first_ = true;
  bool fit_month_first_ = true;
  bool has_clock_ = false;
  bool has_short_year_ = false;
  /// The first value that is more than digits, for a message.
  std::string example_;
  std::string scratch_;
};

/// Finds the types of CSV's columns. A column whose values have two readings stays text, unless a setting or the other
/// columns decide.
class CsvTypes {
 public:
  struct Found {
    std::vector<Field> columns;
    /// The letter of each column's CellStyle.
    std::string styles;
    /// A sentence for each column whose type or values may not be what the user expects.
    std::vector<std::string> doubts;
  };

  /// Adds the column if it is new. The reference stays valid.
  SeenCells& column(const std::string& name);
  /// Notes a file whose separator is usual where numbers have a decimal comma.
  void note_semicolons() { has_semicolons_ = true; }

  /// Throws InvalidArgument.
  [[nodiscard]] Found found(const Properties& settings) const;

 private:
  struct Choice {
    Type type = Kind::String;
    CellStyle style = CellStyle::Plain;
    /// Why the column stays text, if the user may not expect that.
    std::string doubt;
  };

  /// Both give Plain if nothing decides.
  [[nodiscard]] CellStyle decimal_style(const Properties& settings) const;
  [[nodiscard]] CellStyle date_style(const Properties& settings) const;
  [[nodiscard]] Choice choose_number(const SeenCells& seen, CellStyle usual, bool is_told) const;
  [[nodiscard]] static Choice choose_time(const SeenCells& seen, CellStyle usual, bool is_told);

  std::vector<std::string> names_;
  std::map<std::string, SeenCells> columns_;
  bool has_semicolons_ = false;
};

}  // namespace dipper::formats::inference
