// Java's printf and DecimalFormat.
#include <fmt/format.h>
#include <unicode/decimfmt.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/error.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"
#include "formats/text/regex.h"

namespace dipper::engine {
namespace {

using std::string_view;

constexpr int kMaxPlaces = 340;

std::string with_commas(std::string number) {
  const std::size_t first = number.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(number.find('.'), number.size()); at > first + 3;) number.insert(at -= 3, ",");
  return number;
}

/// With exactly `places` digits after the point.
std::string fixed_text(const Decimal& number, int places, Rounding rounding) {
  const Decimal rounded = (places < number.scale ? number.round(places, rounding).value_or(number) : number).trimmed();
  std::string text = rounded.to_string();
  if (number.unscaled < 0 && rounded.unscaled == 0) text.insert(0, "-");
  if (rounded.scale == 0 && places > 0) text += '.';
  return text.append(std::max(places - rounded.scale, 0), '0');
}

/// One conversion of a format, such as `%-8.2f`.
struct Conversion {
  std::string flags;
  std::size_t width = 0;
  std::optional<int> precision;
  char letter = 0;

  [[nodiscard]] bool has(char flag) const { return flags.find(flag) != string_view::npos; }
};

std::optional<std::string> number_text(const Conversion& how, const Cell& cell) {
  const Type& type = cell.type();
  if (type.is_integer()) {
    const std::int64_t number = cell.column->integer(cell.row);
    const std::uint64_t bits =
        static_cast<std::uint64_t>(number) & (UINT64_MAX >> (64 - (8 * formats::storage_width(type))));
    if (how.letter == 'x' || how.letter == 'o') {
      return how.letter == 'x' ? fmt::format("{}{:x}", how.has('#') ? "0x" : "", bits) : fmt::format("{:o}", bits);
    }
    return only_if(how.letter == 'd', std::to_string(number));
  }
  if (!type.is_numeric() || (how.letter != 'f' && how.letter != 'e')) return std::nullopt;
  const double real = type.is_floating() ? cell.column->real(cell.row) : cell.column->decimal(cell.row).to_double();
  const int places = how.precision.value_or(6);
  if (!std::isfinite(real)) return formats::double_text(real);
  if (how.letter == 'e') return fmt::format("{:.{}e}", real, places);
  // The sign of a number that rounds to zero is kept.
  const int scale = std::abs(real) < 1 ? kMaxPrecision : std::min(places, kMaxPrecision);
  const auto decimal = type.is_floating() ? Decimal::from_double(real, scale) : cell.column->decimal(cell.row);
  return decimal ? fixed_text(*decimal, places, Rounding::HalfUp) : fmt::format("{:.{}f}", real, places);
}

std::string signed_text(const Conversion& how, const Cell& cell) {
  auto text = number_text(how, cell);
  if (!text) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("printf cannot print {} with %{}", cell.type().name(), how.letter),
                Hint{"CAST it, or use %s"});
  }
  if (how.has(',')) text = with_commas(*text);
  if (text->starts_with('-') && how.has('(')) text = "(" + text->substr(1) + ")";
  if (is_digit(text->front()) && (how.has('+') || how.has(' '))) text->insert(0, how.has('+') ? "+" : " ");
  if (how.has('0') && text->size() < how.width) {
    text->insert(text->find_first_not_of("+-( "), how.width - text->size(), '0');
  }
  return *text;
}

std::string converted(const Conversion& how, const Cell& cell, const formats::TimeZone& zone) {
  const Value value = cell.value();
  const Type& type = cell.type();
  if (how.letter == 'b') {
    return value.is_null() || (type.kind == Kind::Boolean && value.integer() == 0) ? "false" : "true";
  }
  if (value.is_null()) return "null";
  if (how.letter == 'c' && type.is_integer()) {
    return utf8::repair(utf8::encode(std::u32string(1, static_cast<char32_t>(value.integer()))));
  }
  if (how.letter != 's') return signed_text(how, cell);
  const std::string text = type.kind == Kind::Decimal ? cell.column->decimal(cell.row).trimmed().to_string()
                                                      : formats::scalar_text(value, type, zone);
  return utf8::repair(utf8::prefix(text, how.precision.value_or(INT32_MAX)));
}

class PrintfFormat {
 public:
  explicit PrintfFormat(string_view format) {
    thread_local formats::Regex syntax(R"(%(?:(\d{1,4})\$)?([-#+ 0,(]*)(\d{1,6})?(?:\.(\d{1,3}))?(.?))");
    const auto part = [](std::size_t group) { return syntax.group(group).value_or(""); };
    std::size_t next = 0;
    const char* copied = format.begin();
    for (bool found = syntax.find(format); found; found = syntax.find_next()) {
      last_text_.append(copied, part(0).begin());
      copied = part(0).end();
      const Conversion how{std::string(part(2)), parse_number<std::size_t>(part(3)).value_or(0),
                           parse_number<int>(part(4)), lower(part(5))[0]};
      if (how.letter == '%' || how.letter == 'n') {
        last_text_ += how.letter == '%' ? '%' : '\n';
        continue;
      }
      std::size_t index = part(1).empty() ? next++ : parse_number<std::size_t>(part(1)).value_or(0) - 1;
      if (string_view("bcdefosx").find(how.letter) == string_view::npos) index = SIZE_MAX;
      pieces_.push_back(
          {std::exchange(last_text_, {}), std::string(part(0)), how, index, !part(5).starts_with(how.letter)});
    }
    last_text_.append(copied, format.end());
  }

  string_view print(const formats::TimeZone& zone, const Rest& values, std::string& out) const {
    for (const Piece& piece : pieces_) {
      if (piece.argument >= values.columns.size()) {
        throw Error(ErrorCode::InvalidArgument,
                    fmt::format("{} in printf's format is not supported, or has no argument", excerpt(piece.spelling)),
                    Hint{"write %% for a percent sign"});
      }
      std::string text = converted(piece.how, {&values.columns[piece.argument], values.row}, zone);
      if (piece.is_upper_case) text = upper(text);
      const std::size_t padding = piece.how.width - std::min(piece.how.width, utf8::length(text));
      out += piece.text_before;
      piece.how.has('-') ? out.append(text).append(padding, ' ') : out.append(padding, ' ').append(text);
      check_value_size(out.size());
    }
    return out.append(last_text_);
  }

 private:
  struct Piece {
    std::string text_before;
    std::string spelling;
    Conversion how;
    /// Past the last argument if the conversion is not supported.
    std::size_t argument = 0;
    bool is_upper_case = false;
  };

  std::vector<Piece> pieces_;
  std::string last_text_;
};

string_view print_formatted(const formats::TimeZone& zone, const PrintfFormat& format, Rest values, std::string& out) {
  return format.print(zone, values, out);
}

/// Rounds a DOUBLE by its exact binary value, unlike `round`.
std::optional<std::string> format_places(Cell number, std::int64_t places) {
  if (places < 0) return std::nullopt;
  const auto digits = static_cast<int>(std::min<std::int64_t>(places, kMaxPlaces));
  if (!number.type().is_floating()) {
    return with_commas(fixed_text(number.column->decimal(number.row), digits, Rounding::HalfEven));
  }
  const double real = number.column->real(number.row);
  if (!std::isfinite(real)) return formats::double_text(real);
  const auto shortest = Decimal::from_double(real);
  return with_commas(shortest && shortest->trimmed().scale <= digits ? fixed_text(*shortest, digits, Rounding::HalfEven)
                                                                     : fmt::format("{:.{}f}", real, digits));
}

class NumberPattern {
 public:
  explicit NumberPattern(string_view pattern) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::DecimalFormatSymbols symbols(icu::Locale::getUS(), status);
    format_ = std::make_unique<icu::DecimalFormat>(icu::UnicodeString::fromUTF8(pattern), symbols, status);
    if (U_FAILURE(status) != 0) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("the number pattern {} is not valid", excerpt(pattern)),
                  Hint{"write it like #,##0.00"});
    }
  }

  [[nodiscard]] std::string format(Cell number) const {
    icu::UnicodeString text;
    UErrorCode status = U_ZERO_ERROR;
    if (number.type().is_floating()) {
      format_->format(number.column->real(number.row), text);
    } else {
      format_->format(icu::StringPiece(number.column->decimal(number.row).to_string()), text, nullptr, status);
    }
    std::string result;
    return text.toUTF8String(result);
  }

 private:
  std::unique_ptr<icu::DecimalFormat> format_;
};

}  // namespace

Functions formatting_functions() {
  return {
      {"printf",
       "Formats as Java does, with `%s`, `%d`, `%f`, `%e`, `%x`, `%o`, `%b`, `%c` and `%n`.",
       {{"(zone, text format, primitive values...) -> string", rowwise(print_formatted)}}},
      {"format_number",
       "A number with commas and some decimal places, or by a pattern such as `#,##0.0%`. Halves round to even.",
       {{"(number x, int places) -> string", rowwise(format_places)},
        {"(number x, text pattern) -> string",
         rowwise([](Cell number, const NumberPattern& pattern) { return pattern.format(number); })}}},
  };
}

}  // namespace dipper::engine
