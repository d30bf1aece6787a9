// Functions that hide a value but keep its shape.
#include <unicode/uchar.h>

#include <algorithm>
#include <array>

#include "common/strings/characters.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "formats/text/numbers.h"

namespace dipper::engine {
namespace {

using std::int64_t;
using std::string_view;

/// Whether the character at `index` of `size` is masked, given the count `n`.
using Selection = bool (*)(int64_t index, int64_t size, int64_t n);

/// The options, in their order among the arguments. -1 keeps the original.
enum class Option : std::uint8_t { Upper, Lower, Digit, Other, Number, Day, Month, Year };

string_view option(const Rest& options, Option which) {
  const formats::ColumnReader& column = options.columns[static_cast<std::size_t>(which)];
  return column.is_null(options.row) ? "" : column.text(options.row);
}

int number_option(const Rest& options, Option which, int least, int most, int otherwise) {
  const int number = parse_number<int>(option(options, which)).value_or(otherwise);
  return number >= least && number <= most ? number : otherwise;
}

Option class_of(char32_t character) {
  if (const auto ascii = static_cast<char>(character); character < 0x80) {
    if (is_letter(ascii)) return ascii < 'a' ? Option::Upper : Option::Lower;
    return is_digit(ascii) ? Option::Digit : Option::Other;
  }
  switch (u_charType(static_cast<UChar32>(character))) {
    case U_UPPERCASE_LETTER:
      return Option::Upper;
    case U_LOWERCASE_LETTER:
      return Option::Lower;
    case U_DECIMAL_DIGIT_NUMBER:
      return Option::Digit;
    default:
      return Option::Other;
  }
}

/// What replaces the characters of a class. Empty if they are kept.
std::optional<char32_t> replacement_for(Option kind, const Rest& options) {
  const string_view given = option(options, kind);
  if (given == "-1" || (given.empty() && kind == Option::Other)) return std::nullopt;
  return given.empty() ? std::u32string_view(U"Xxn")[static_cast<std::size_t>(kind)] : utf8::first_character(given);
}

string_view mask_text(string_view text, Selection is_masked, int64_t n, const Rest& options, Room& room) {
  const std::array replacements{replacement_for(Option::Upper, options), replacement_for(Option::Lower, options),
                                replacement_for(Option::Digit, options), replacement_for(Option::Other, options)};
  const auto size = static_cast<int64_t>(utf8::length(text));
  char* const first = room.take_unchecked(text.size() * U8_MAX_LENGTH);
  char* out = first;
  int64_t index = 0;
  utf8::for_each_character(text, [&](char32_t character, string_view /*bytes*/) {
    const bool hides = is_masked(index++, size, n);
    out = utf8::write(
        out, hides ? replacements[static_cast<std::size_t>(class_of(character))].value_or(character) : character);
  });
  return {first, out};
}

Value mask_integer(int64_t number, const Type& type, Selection is_masked, int64_t n, const Rest& options) {
  std::string digits = std::to_string(number);
  const int64_t sign = number < 0 ? 1 : 0;
  for (int64_t index = sign; index < std::ssize(digits); ++index) {
    if (is_masked(index - sign, std::ssize(digits) - sign, n)) {
      digits[index] = static_cast<char>('0' + number_option(options, Option::Number, 0, 9, 1));
    }
  }
  const auto masked = parse_number<int64_t>(digits);
  return masked && formats::fits(*masked, type.kind) ? Value::of_integer(*masked) : Value();
}

Value mask_date(int64_t days, const Rest& options) {
  calendar::Date date = calendar::Date::of(days);
  if (const int year = number_option(options, Option::Year, -1, 9999, 0); year >= 0) date.year = std::max(year, 1);
  if (const int month = number_option(options, Option::Month, -1, 11, 0); month >= 0) date.month = month + 1;
  if (const int day = number_option(options, Option::Day, -1, 31, 1); day >= 0) date.day = std::max(day, 1);
  date.day = std::min(date.day, date.days_in_month());
  return Value::of_integer(date.days());
}

/// Hive's masks declare the widest type of each kind.
Type masked_type(const Type& type) {
  if (type.kind == Kind::Decimal) return Type::decimal(kMaxPrecision, 18);
  return type.kind == Kind::Varchar ? Type::sized(Kind::Varchar, kMaxVarcharLength) : type;
}

Function masking(string_view name, string_view summary, Selection is_masked) {
  const auto bind = [](Binding& call) {
    if (call.name == "mask") call.arguments.insert(call.arguments.begin() + 1, integer_constant(0));
    call.arguments.resize(2 + static_cast<std::size_t>(Option::Year) + 1, null_of(Kind::String));
    return call.kernel(masked_type(call.type(0)));
  };
  const auto mask = [is_masked](Cell cell, int64_t count, Rest options, Slot result, Room& room) {
    const int64_t n = std::max<int64_t>(count, 0);
    const formats::ColumnReader& column = *cell.column;
    if (cell.type().is_text()) {
      return result.column->set_text(result.row, mask_text(column.text(cell.row), is_masked, n, options, room));
    }
    Value masked;
    if (cell.type().is_integer()) masked = mask_integer(column.integer(cell.row), cell.type(), is_masked, n, options);
    if (cell.type().kind == Kind::Date) masked = mask_date(column.integer(cell.row), options);
    result.column->set_value(result.row, masked);
  };
  return {name,
          summary,
          {{name == "mask" ? "(primitive value, string options...) -> same"
                           : "(primitive value, int n = 4, string options...) -> same",
            bind, rowwise(mask)}}};
}

Typed bind_mask_hash(Binding& mask) {
  const Type type = masked_type(mask.type(0));
  if (!type.is_text()) return null_of(type);
  return convert(call("sha2", {mask.arguments[0], integer_constant(mask.dialect.mask_hash_bits)}, mask.dialect), type,
                 mask.dialect);
}

}  // namespace

Functions mask_functions() {
  return {
      masking("mask",
              "Masks text, an integer or a date; other types give NULL. The options replace upper case (`X`), lower "
              "case (`x`), digits (`n`), other characters, an integer's digits (1), the day (1), the month (0 to 11) "
              "and the year; -1 keeps the original.",
              [](int64_t /*index*/, int64_t /*size*/, int64_t /*n*/) { return true; }),
      masking("mask_first_n", "Masks the first `n` characters.",
              [](int64_t index, int64_t /*size*/, int64_t n) { return index < n; }),
      masking("mask_last_n", "Masks the last `n` characters.",
              [](int64_t index, int64_t size, int64_t n) { return index >= size - n; }),
      masking("mask_show_first_n", "Masks all but the first `n` characters.",
              [](int64_t index, int64_t /*size*/, int64_t n) { return index >= n; }),
      masking("mask_show_last_n", "Masks all but the last `n` characters.",
              [](int64_t index, int64_t size, int64_t n) { return index < size - n; }),
      {"mask_hash", "The SHA-256 of text, and NULL for other types.", {{"(primitive value) -> same", bind_mask_hash}}},
  };
}

}  // namespace dipper::engine
