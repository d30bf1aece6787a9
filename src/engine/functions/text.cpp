// Functions of text. Positions and lengths count characters, from 1.
#include "common/strings/text.h"

#include <fmt/format.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "common/error.h"
#include "common/strings/characters.h"
#include "common/strings/utf8.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "engine/typing/common_type.h"
#include "formats/text/printing.h"

namespace dipper::engine {
namespace {

using std::int64_t;
using std::string_view;
constexpr std::size_t kNone = string_view::npos;

/// CHARs give a CHAR, and with VARCHARs a VARCHAR, as long as the sum of their lengths fits one.
Typed bind_concat(Binding& call) {
  Type type = Type::sized(Kind::Char, 0);
  for (const Typed& part : call.arguments) {
    type = Type::sized(part.type.is_text() ? std::min(type.kind, part.type.kind) : Kind::String,
                       type.precision + part.type.precision);
    type.precision = std::min(type.precision, kMaxVarcharLength + 1);
  }
  if (type.kind == Kind::String || type.precision > (type.kind == Kind::Char ? kMaxCharLength : kMaxVarcharLength)) {
    type = Kind::String;
  }
  convert_all(call.arguments, Kind::String, call.dialect);
  return call.kernel(type);
}

/// Appends to a text that has room, without the checks and calls of `append`.
char* put(char* out, string_view part) { return std::ranges::copy(part, out).out; }

std::optional<string_view> concat(Rest parts, std::vector<string_view>& texts, Room& room) {
  std::size_t size = 0;
  for (const formats::ColumnReader& part : parts.columns) {
    if (part.is_null(parts.row)) return std::nullopt;
    size += texts.emplace_back(part.text(parts.row)).size();
  }
  char* const first = room.take(size);
  char* out = first;
  for (const string_view text : texts) out = put(out, text);
  return string_view(first, size);
}

Typed bind_concat_ws(Binding& call) {
  for (const Typed& part : call.arguments) {
    const Type& type = part.type.kind == Kind::Array ? part.type.element() : part.type;
    if (!type.is_text() && !type.is_void()) {
      call.refuse(fmt::format("joins only text and arrays of text, not {}; CAST it to STRING", part.type.name()));
    }
  }
  return call.kernel(Kind::String);
}

string_view concat_ws(string_view separator, Rest parts, std::vector<string_view>& texts, Room& room) {
  std::size_t size = 0;
  const auto add = [&](const Cell& part) {
    if (!part.is_null()) size += separator.size() + texts.emplace_back(part.column->text(part.row)).size();
  };
  for (const formats::ColumnReader& column : parts.columns) {
    const Cell part{&column, parts.row};
    if (column.type().kind != Kind::Array) {
      add(part);
    } else if (!part.is_null()) {
      if (part.size() == 0) size += separator.size() + texts.emplace_back().size();
      for (std::size_t index = 0; index < part.size(); ++index) add(part.item(index));
    }
  }
  if (texts.empty()) return {};
  char* const first = room.take(size - separator.size());
  char* out = put(first, texts[0]);
  for (const string_view text : std::span(texts).subspan(1)) out = put(put(out, separator), text);
  return {first, out};
}

Typed bind_substring(Binding& call) {
  if (call.type(0).kind != Kind::Binary) call.convert(0, Kind::String);
  return call.kernel(call.type(0));
}

string_view substring(string_view text, int64_t start, int64_t length, const Type& type) {
  const bool bytes = type.kind == Kind::Binary;
  const auto prefix = [bytes](string_view of, int64_t size) {
    return bytes ? of.substr(0, size) : utf8::prefix(of, size);
  };
  const int64_t skipped = start < 0 ? start + static_cast<int64_t>(bytes ? text.size() : utf8::length(text))
                                    : std::max<int64_t>(start - 1, 0);
  if (skipped < 0 || length <= 0) return {};
  return prefix(text.substr(prefix(text, skipped).size()), length);
}

string_view substring_index(string_view text, string_view separator, int64_t count) {
  if (separator.empty() || count == 0) return {};
  const bool from_start = count > 0;
  std::size_t at = from_start ? kNone : text.size();
  for (; count != 0; count -= from_start ? 1 : -1) {
    if (!from_start && at == 0) return text;
    at = from_start ? text.find(separator, at + 1) : text.rfind(separator, at - 1);
    if (at == kNone) return text;
  }
  return from_start ? text.substr(0, at) : text.substr(at + separator.size());
}

int64_t locate(string_view part, string_view text, std::optional<int64_t> start) {
  if (start.value_or(0) < 1) return 0;
  if (part.empty()) return 1;
  const std::size_t skipped = *start == 1 ? 0 : utf8::prefix(text, *start - 1).size();
  const std::size_t found = text.find(part, skipped);
  return found == kNone ? 0 : static_cast<int64_t>(utf8::length(text.substr(0, found))) + 1;
}

int64_t find_in_set(string_view item, string_view list) {
  for (int64_t position = 1;; ++position) {
    const std::size_t comma = list.find(',');
    if (list.substr(0, comma) == item) return position;
    if (comma == kNone) return 0;
    list.remove_prefix(comma + 1);
  }
}

string_view replace(string_view text, string_view from, string_view to, std::string& result) {
  for (std::size_t at = 0; (at = text.find(from)) != kNone;) {
    result.append(text.substr(0, at)).append(to);
    check_value_size(result.size());
    text.remove_prefix(at + from.size());
    if (!from.empty()) continue;
    if (text.empty()) break;
    const string_view character = utf8::prefix(text, 1);
    result += character;
    text.remove_prefix(character.size());
  }
  return result.empty() ? text : result.append(text);
}

string_view quote(string_view text, std::string& escaped, std::string& result) {
  return result.append("'").append(replace(text, "'", "\\'", escaped)).append("'");
}

/// The characters of a text, each of which can be found by its position and the other way round.
class Alphabet {
 public:
  explicit Alphabet(string_view text) : characters_(utf8::decode(text)) {
    for (char32_t code = 0; code < ascii_.size(); ++code) ascii_[code] = characters_.find(code);
  }

  [[nodiscard]] const std::u32string& characters() const { return characters_; }
  [[nodiscard]] std::size_t find(char32_t code) const {
    return code < ascii_.size() ? ascii_[code] : characters_.find(code);
  }

 private:
  std::u32string characters_;
  std::array<std::size_t, 128> ascii_{};
};

string_view translate(string_view text, const Alphabet& from, const Alphabet& to, Room& room) {
  char* const first = room.take_unchecked(text.size() * U8_MAX_LENGTH);
  char* out = first;
  utf8::for_each_character(text, [&](char32_t character, string_view /*bytes*/) {
    const std::size_t index = from.find(character);
    if (index == kNone) out = utf8::write(out, character);
    if (index < to.characters().size()) out = utf8::write(out, to.characters()[index]);
  });
  return {first, out};
}

/// Writes `size` bytes of a text that is repeated without end.
char* put_repeated(char* out, string_view text, std::size_t size) {
  if (text.size() == 1) return std::fill_n(out, size, text[0]);
  for (; size > text.size(); size -= text.size()) out = put(out, text);
  return put(out, text.substr(0, size));
}

string_view repeat(string_view text, int64_t count, Room& room) {
  if (count <= 0 || text.empty()) return {};
  check_value_size(text.size(), count);
  char* const first = room.take(text.size() * count);
  return {first, put_repeated(first, text, text.size() * count)};
}

Function padding(string_view name, string_view summary, bool on_left) {
  const auto pad = [on_left](string_view text, int64_t length, string_view filler,
                             Room& room) -> std::optional<string_view> {
    if (filler.empty() || length < 0) return std::nullopt;
    const string_view kept = utf8::prefix(text, length);
    const std::size_t missing = length - utf8::length(kept);
    const std::size_t unit = utf8::length(filler);
    check_value_size(filler.size(), missing / unit);
    const std::size_t fill = (missing / unit * filler.size()) + utf8::prefix(filler, missing % unit).size();
    char* const first = room.take_unchecked(kept.size() + fill);
    return string_view(
        first, on_left ? put(put_repeated(first, filler, fill), kept) : put_repeated(put(first, kept), filler, fill));
  };
  return {name, summary, {{"(string text, int length, string filler) -> string", rowwise(pad)}}};
}

Function trimming(string_view name, string_view summary, bool left, bool right) {
  const auto cut = [left, right](string_view text, string_view characters) {
    // In UTF-8 a whole character is found only where it stands as a whole.
    const auto is_cut = [&](string_view character) {
      return characters.size() == 1 ? characters[0] == character[0] : characters.find(character) != kNone;
    };
    while (left && !text.empty()) {
      const string_view first = text.substr(0, 1 + U8_COUNT_TRAIL_BYTES_UNSAFE(text[0]));
      if (!is_cut(first)) break;
      text.remove_prefix(first.size());
    }
    while (right && !text.empty()) {
      std::size_t last = text.size() - 1;
      while (last > 0 && U8_IS_TRAIL(text[last])) --last;
      if (!is_cut(text.substr(last))) break;
      text = text.substr(0, last);
    }
    return text;
  };
  return {name, summary, {infallible({"(string text, string characters = ' ') -> string", slicing(cut)})}};
}

Function recasing(string_view names, string_view summary, string_view (*change)(string_view, std::string&)) {
  // The changed text outlives the row, so that it need not be filled with zeros again.
  const Kernel kernel = rowwise([change, changed = std::string()](string_view text, const Type& type) mutable {
    return type.kind == Kind::String ? change(text, changed) : formats::fit_text(change(text, changed), type);
  });
  return {
      names, summary, {infallible({"(text text) -> same", kernel}), infallible({"(string text) -> string", kernel})}};
}

string_view initcap(string_view text, std::string& lowered, Room& room) {
  char* const first = room.take_unchecked(utf8::lower_into(text, lowered).size() * U8_MAX_LENGTH);
  char* out = first;
  bool starts_word = true;
  utf8::for_each_character(lowered, [&](char32_t character, string_view /*bytes*/) {
    const auto code = static_cast<UChar32>(character);
    out = utf8::write(out, starts_word ? u_totitle(code) : code);
    starts_word = (code <= ' ' || code > '~') && u_isWhitespace(code) != 0;
  });
  return {first, out};
}

string_view reverse(string_view text, Room& room) {
  char* const first = room.take_unchecked(text.size());
  char* out = first + text.size();
  utf8::for_each_character(text, [&](char32_t /*character*/, string_view bytes) {
    for (const char byte : bytes | std::views::reverse) *--out = byte;
  });
  return {first, text.size()};
}

string_view character(double code, std::string& text) {
  // A double of this size is a multiple of 256.
  constexpr double kHuge = 0x1p62;
  if (code >= 0 && std::isfinite(code)) utf8::append(text, static_cast<int64_t>(std::min(code, kHuge)) % 256);
  return text;
}

std::optional<Cell> nth_choice(int64_t position, Rest choices) {
  if (position < 1 || position > std::ssize(choices.columns)) return std::nullopt;
  return Cell{&choices.columns[position - 1], choices.row};
}

int64_t field(std::optional<Cell> wanted, Rest choices) {
  const auto found =
      std::ranges::find_if(choices.columns, [&](const auto& choice) { return Cell{&choice, choices.row} == wanted; });
  return found == choices.columns.end() ? 0 : found - choices.columns.begin() + 1;
}

Typed bind_field(Binding& call) {
  convert_all(call.arguments, meet(call.arguments), call.dialect);
  return call.kernel(Kind::Int);
}

std::size_t length(Cell text) {
  const string_view bytes = text.column->text(text.row);
  return text.type().kind == Kind::Binary ? bytes.size() : utf8::length(bytes);
}

}  // namespace

Functions text_functions() {
  return {
      {"concat",
       "Joins its arguments, as `a || b` does. NULL if any is NULL.",
       {{"(primitive a, primitive more...) -> text", bind_concat, rowwise<concat>()}}},
      {"concat_ws",
       "Joins texts and arrays of text with a separator, leaving out NULLs.",
       {{"(text separator, any a, any more...) -> string", bind_concat_ws, rowwise<concat_ws>()}}},
      {"length",
       "The number of characters, or of a BINARY's bytes.",
       {infallible({"(binary text) -> int", rowwise<length>()})}},
      {"char_length character_length",
       "The number of characters.",
       {infallible({"(string text) -> int", rowwise(utf8::length)})}},
      {"octet_length",
       "The number of bytes.",
       {infallible({"(binary text) -> int", rowwise([](string_view text) { return text.size(); })})}},
      recasing("lower lcase", "In lower case.", utf8::lower_into),
      recasing("upper ucase", "In upper case.", utf8::upper_into),
      {"initcap",
       "With each word's first letter in upper case, and the rest in lower.",
       {infallible({"(string text) -> string", rowwise(initcap)})}},
      trimming("trim", "Without the given characters at either end.", true, true),
      trimming("ltrim", "Without the given characters at the start.", true, false),
      trimming("rtrim", "Without the given characters at the end.", false, true),
      padding("lpad", "Filled on the left, or cut, to a length.", true),
      padding("rpad", "Filled on the right, or cut, to a length.", false),
      {"substr substring mid",
       "A part of a text or a BINARY. A negative start counts from the end.",
       {infallible(
           {"(primitive text, int start, int length = 2147483647) -> text", bind_substring, slicing<substring>()})}},
      {"substring_index",
       "What comes before the nth separator, or after the nth from the end if `n` is negative.",
       {infallible({"(string text, string separator, int n) -> string", slicing(substring_index)})}},
      {"instr",
       "The position of a part, or 0.",
       {infallible({"(string text, string part) -> int",
                    rowwise([](string_view text, string_view part) { return locate(part, text, 1); })})}},
      {"locate position",
       "The position of a part at or after `start`, or 0.",
       {infallible({"(string part, string text, int start = 1) -> int", rowwise<locate>()})}},
      {"find_in_set",
       "The position of an item in a list with commas, or 0.",
       {infallible({"(string item, string list) -> int", rowwise(find_in_set)})}},
      {"replace",
       "With every `from` replaced.",
       {{"(string text, string from, string to) -> string", rowwise(replace)}}},
      {"translate",
       "With each character of `from` replaced by that of `to`, or dropped if `to` is too short.",
       {{"(string text, string from, string to) -> string", rowwise(translate)}}},
      {"reverse", "Backwards.", {infallible({"(string text) -> string", rowwise(reverse)})}},
      {"repeat", "Repeated `n` times.", {{"(string text, int n) -> string", rowwise(repeat)}}},
      {"space",
       "`n` spaces.",
       {{"(int n) -> string", rowwise([](int64_t n, Room& room) { return repeat(" ", n, room); })}}},
      {"quote",
       "In single quotes, with a backslash before each one inside.",
       {{"(string text) -> string", rowwise(quote)}}},
      {"ascii",
       "The code of the first character, or 0.",
       {infallible({"(string text) -> int", rowwise<utf8::first_character>()})}},
      {"chr", "The character whose code is `n` modulo 256.", {{"(double n) -> string", rowwise(character)}}},
      {"elt",
       "The nth of the other arguments.",
       {{"(int n, string a, string more...) -> string", rowwise(nth_choice)}}},
      {"field",
       "The position of `a` among the other arguments, or 0.",
       {{"(primitive a, primitive b, primitive more...) -> int", bind_field, rowwise(field)}}},
  };
}

}  // namespace dipper::engine
