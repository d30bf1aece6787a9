#include "formats/inference/csv_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "common/types/decimal.h"
#include "settings/paths.h"

namespace dipper::formats::inference {
namespace {

/// Excel saves a whole number of over 11 digits in this way: `1.23457E+18`.
bool is_rounded_id(std::string_view text) {
  constexpr std::string_view kExample = "1.23457E+18";
  return text.size() == kExample.size() && text.substr(kExample.find('E'), 3) == "E+1";
}

/// Such an address has the form of a number whose groups have dots between them.
bool is_ip_address(std::string_view text) {
  if (std::ranges::count(text, '.') != 3) return false;
  return std::ranges::all_of(split(text, '.'),
                             [](std::string_view part) { return parse_number<std::uint8_t>(part).has_value(); });
}

/// The style that exactly one of two kinds of evidence asks for.
CellStyle sole_style(bool has_first, CellStyle first, bool has_second, CellStyle second) {
  if (has_first == has_second) return CellStyle::Plain;
  return has_first ? first : second;
}

}  // namespace

void SeenCells::add(std::string_view text) {
  constexpr std::size_t kEnoughValues = 200;
  if (is_text_ && values_ >= kEnoughValues) return;
  if (!text.empty() && (is_space(text.front()) || is_space(text.back()))) text = trim(text);
  if (is_blank_cell(text)) return;
  ++values_;
  if (is_text_) return count_outlier(text);
  fit_boolean_ = fit_boolean_ && truth_in(text);
  if (grouped_ || with_comma_) add_number(text);
  if (fit_day_first_ || fit_month_first_) add_time(text);
  is_text_ = !fit_boolean_ && !grouped_ && !with_comma_ && !fit_day_first_ && !fit_month_first_;
  if (is_text_) count_outlier(text);
}

void SeenCells::count_outlier(std::string_view text) {
  if (!is_typed_value(text) && outliers_++ == 0) outlier_ = text;
}

void SeenCells::add_number(std::string_view text) {
  has_digit_ = has_digit_ || is_digit(text.back());
  // Most numbers can tell nothing new but the size of their whole part.
  std::int64_t digits = 0;
  std::size_t scale = 0;
  if (read_short_number(text, '.', digits, scale) && (scale == 0 || (plain_ && !with_comma_))) {
    short_whole_ = std::max(short_whole_, std::abs(digits) / static_cast<std::int64_t>(kPowersOfTen.at(scale)));
    if (scale <= short_scale_) return;
    if (text.back() != '0') short_scale_ = scale;
  }
  if (rounded_id_.empty() && is_rounded_id(text)) rounded_id_ = text;
  const bool is_marked = text.find_first_of(".,") != std::string_view::npos;
  if (is_marked && !has_point_ && !has_comma_) example_ = text;
  has_point_ = has_point_ || text.find('.') != std::string_view::npos;
  has_comma_ = has_comma_ || text.find(',') != std::string_view::npos;
  const auto learn = [&](std::optional<Numbers>& numbers, CellStyle style) {
    const std::optional<std::string_view> number = numbers ? number_in(text, style, scratch_) : std::nullopt;
    number ? numbers->add(*number) : numbers.reset();
  };
  // Every plain number is also a grouped one.
  if (plain_) grouped_ = plain_;
  learn(plain_, CellStyle::Plain);
  if (!plain_) learn(grouped_, CellStyle::Grouped);
  learn(with_comma_, CellStyle::DecimalComma);
  if (with_comma_ && is_ip_address(text)) with_comma_.reset();
}

void SeenCells::add_time(std::string_view text) {
  std::optional<CellTime> time = time_in(text, CellStyle::Plain);
  if (!time) {
    const std::optional<CellTime> day_first = time_in(text, CellStyle::DayFirst);
    const std::optional<CellTime> month_first = time_in(text, CellStyle::MonthFirst);
    fit_plain_time_ = false;
    fit_day_first_ = fit_day_first_ && day_first;
    fit_month_first_ = fit_month_first_ && month_first;
    time = day_first ? day_first : month_first;
  }
  if (!time) return;
  if (example_.empty()) example_ = text;
  has_clock_ = has_clock_ || time->has_clock;
  has_short_year_ = has_short_year_ || time->has_short_year;
}

SeenCells& CsvTypes::column(const std::string& name) {
  const auto [place, is_new] = columns_.try_emplace(name);
  if (is_new) names_.push_back(name);
  return place->second;
}

CellStyle CsvTypes::decimal_style(const Properties& settings) const {
  if (const std::string_view given = settings::kPathDecimal.read(settings); given != "auto") {
    return given == "point" ? CellStyle::Grouped : CellStyle::DecimalComma;
  }
  bool shows_point = false;
  bool shows_comma = false;
  for (const auto& [name, seen] : columns_) {
    shows_point = shows_point || (seen.grouped_ && !seen.with_comma_ && seen.has_point_);
    shows_comma = shows_comma || (seen.with_comma_ && !seen.grouped_ && seen.has_comma_);
  }
  return sole_style(shows_point, CellStyle::Grouped, shows_comma, CellStyle::DecimalComma);
}

CellStyle CsvTypes::date_style(const Properties& settings) const {
  if (const std::string_view given = settings::kPathDates.read(settings); given != "auto") {
    return given == "dmy" ? CellStyle::DayFirst : CellStyle::MonthFirst;
  }
  bool shows_day = false;
  bool shows_month = false;
  for (const auto& [name, seen] : columns_) {
    if (seen.has_short_year_) continue;
    shows_day = shows_day || (seen.fit_day_first_ && !seen.fit_month_first_);
    shows_month = shows_month || (seen.fit_month_first_ && !seen.fit_day_first_);
  }
  return sole_style(shows_day, CellStyle::DayFirst, shows_month, CellStyle::MonthFirst);
}

CsvTypes::Choice CsvTypes::choose_number(const SeenCells& seen, CellStyle usual, bool is_told) const {
  const auto in_style = [&](CellStyle style) {
    const std::optional<Numbers>& pointed = seen.plain_ ? seen.plain_ : seen.grouped_;
    Numbers numbers = (style == CellStyle::DecimalComma ? seen.with_comma_ : pointed).value();
    if (seen.short_whole_ > 0) numbers.add(std::to_string(seen.short_whole_));
    return Choice{numbers.type(), style};
  };
  const bool is_comma_usual = usual == CellStyle::DecimalComma;
  if (!seen.has_point_ && !seen.has_comma_) {
    // Digits with only spaces between them are as likely to be a telephone number.
    return seen.plain_ ? in_style(CellStyle::Plain) : Choice();
  }
  const CellStyle with_point = seen.plain_ ? CellStyle::Plain : CellStyle::Grouped;
  if (!seen.with_comma_) return in_style(with_point);
  if (!seen.grouped_) return seen.has_comma_ || is_comma_usual ? in_style(CellStyle::DecimalComma) : Choice();
  // Without semicolons, a point stands before a fraction unless something speaks against that.
  const bool is_point_likely = seen.plain_ && !has_semicolons_;
  if (is_comma_usual && (is_told || !is_point_likely)) return in_style(CellStyle::DecimalComma);
  if (usual == CellStyle::Grouped || (is_point_likely && !is_comma_usual)) return in_style(with_point);
  return {.doubt = fmt::format("the mark in {} may stand before a fraction or between thousands; SET {}=point or comma "
                               "names the one before a fraction",
                               excerpt(seen.example_), settings::kPathDecimal.key)};
}

CsvTypes::Choice CsvTypes::choose_time(const SeenCells& seen, CellStyle usual, bool is_told) {
  const Kind kind = seen.has_clock_ ? Kind::Timestamp : Kind::Date;
  const auto in_doubt = [&](std::string_view why) {
    return Choice{.doubt = fmt::format("{} {}; SET {}=dmy or mdy reads it as a date", excerpt(seen.example_), why,
                                       settings::kPathDates.key)};
  };
  if (seen.has_short_year_ && !is_told) return in_doubt("has no year of four digits");
  if (seen.fit_plain_time_) return {kind};
  const CellStyle own =
      sole_style(seen.fit_day_first_, CellStyle::DayFirst, seen.fit_month_first_, CellStyle::MonthFirst);
  if (own == CellStyle::Plain && usual == CellStyle::Plain) return in_doubt("may begin with the day or with the month");
  return {kind, own == CellStyle::Plain ? usual : own};
}

CsvTypes::Found CsvTypes::found(const Properties& settings) const {
  std::set<std::string> strings;
  const std::string listed = lower(settings::kPathStrings.read(settings));
  for (const std::string_view name : split(listed, ',')) strings.emplace(trim(name, " `"));
  const CellStyle decimals = decimal_style(settings);
  const CellStyle dates = date_style(settings);
  Found found;
  for (const std::string& name : names_) {
    const SeenCells& seen = columns_.at(name);
    Choice choice;
    if (seen.values_ == 0 || strings.contains(name) || strings.contains("*")) {
      choice = {};
    } else if (seen.is_text_) {
      const bool are_few = seen.outliers_ > 0 && 4 * seen.outliers_ <= seen.values_;
      if (are_few) choice.doubt = fmt::format("among values of another type it holds {}", excerpt(seen.outlier_));
    } else if (seen.fit_boolean_) {
      choice = {Kind::Boolean};
    } else if (seen.fit_day_first_ || seen.fit_month_first_) {
      choice = choose_time(seen, dates, settings::kPathDates.read(settings) != "auto");
    } else if (seen.has_digit_) {
      choice = choose_number(seen, decimals, settings::kPathDecimal.read(settings) != "auto");
    }
    found.columns.push_back({name, choice.type});
    found.styles += static_cast<char>(choice.style);
    if (!choice.doubt.empty()) found.doubts.push_back(fmt::format("`{}` is read as text: {}", name, choice.doubt));
    if (seen.rounded_id_.empty() || !choice.type.is_numeric()) continue;
    found.doubts.push_back(fmt::format("`{}` holds {}; if that is an id, a spreadsheet has dropped its last digits",
                                       name, excerpt(seen.rounded_id_)));
  }
  return found;
}

}  // namespace dipper::formats::inference
