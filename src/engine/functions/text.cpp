// Functions of text. Positions and lengths count characters, from 1.
#include "common/strings/text.h"

#include <fmt/format.h>
#include <unicode/brkiter.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <cmath>

#include "common/error.h"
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

std::optional<std::string> concat(Rest parts) {
  std::string text;
  for (const formats::ColumnReader& part : parts.columns) {
    if (part.is_null(parts.row)) return std::nullopt;
    text += part.text(parts.row);
    check_value_size(text.size());
  }
  return text;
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

std::string concat_ws(string_view separator, Rest parts) {
  std::string text;
  bool first = true;
  const auto append = [&](string_view part) {
    text.append(first ? "" : separator).append(part);
    check_value_size(text.size());
    first = false;
  };
  const auto add = [&](const formats::ColumnReader& column, std::size_t row) {
    if (!column.is_null(row)) append(column.text(row));
  };
  for (const formats::ColumnReader& part : parts.columns) {
    if (part.type().kind != Kind::Array) {
      add(part, parts.row);
    } else if (!part.is_null(parts.row)) {
      const auto [offset, count] = part.items(parts.row);
      if (count == 0) append("");
      for (std::size_t item = offset; item < offset + count; ++item) add(part.child(0), item);
    }
  }
  return text;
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
  const string_view skipped = utf8::prefix(text, *start - 1);
  const std::size_t found = std::cmp_less(utf8::length(skipped), *start - 1) ? kNone : text.find(part, skipped.size());
  return found == kNone ? 0 : static_cast<int64_t>(utf8::length(text.substr(0, found))) + 1;
}

int64_t find_in_set(string_view item, string_view list) {
  const std::vector<string_view> items = split(list, ',');
  const auto found = std::ranges::find(items, item);
  return found == items.end() ? 0 : found - items.begin() + 1;
}

std::string replace(string_view text, string_view from, string_view to) {
  std::string result;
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
  return result.append(text);
}

std::string translate(string_view text, string_view from, string_view to) {
  const std::u32string sources = utf8::decode(from);
  const std::u32string targets = utf8::decode(to);
  std::string result;
  for (const char32_t character : utf8::decode(text)) {
    const std::size_t index = sources.find(character);
    if (index == kNone || index < targets.size()) utf8::append(result, index == kNone ? character : targets[index]);
  }
  return result;
}

std::string repeat(string_view text, int64_t count) {
  std::string result;
  if (count <= 0 || text.empty()) return result;
  check_value_size(text.size(), count);
  while (count-- > 0) result += text;
  return result;
}

Function padding(string_view name, string_view summary, bool on_left) {
  const auto pad = [on_left](string_view text, int64_t length, string_view filler) -> std::optional<std::string> {
    if (filler.empty() || length < 0) return std::nullopt;
    const std::string kept(utf8::prefix(text, length));
    const int64_t missing = length - static_cast<int64_t>(utf8::length(kept));
    const auto unit = static_cast<int64_t>(utf8::length(filler));
    const std::string fill = repeat(filler, missing / unit).append(utf8::prefix(filler, missing % unit));
    return on_left ? fill + kept : kept + fill;
  };
  return {name, summary, {{"(string text, int length, string filler) -> string", rowwise(pad)}}};
}

Function trimming(string_view name, string_view summary, bool left, bool right) {
  const auto cut = [left, right](string_view text, string_view characters) {
    // In UTF-8 a whole character is found only where it stands as a whole.
    const auto is_cut = [&](string_view character) { return characters.find(character) != kNone; };
    while (left && !text.empty() && is_cut(utf8::prefix(text, 1))) text.remove_prefix(utf8::prefix(text, 1).size());
    while (right && !text.empty()) {
      std::size_t last = text.size() - 1;
      while (last > 0 && (text[last] & 0xC0) == 0x80) --last;
      if (!is_cut(text.substr(last))) break;
      text = text.substr(0, last);
    }
    return text;
  };
  return {name, summary, {{"(string text, string characters = ' ') -> string", rowwise(cut)}}};
}

Function recasing(string_view names, string_view summary, std::string (*change)(string_view)) {
  const Kernel kernel = rowwise(
      [change](string_view text, const Type& type) { return std::string(formats::fit_text(change(text), type)); });
  return {names, summary, {{"(text text) -> same", kernel}, {"(string text) -> string", kernel}}};
}

std::string initcap(string_view text) {
  std::string result;
  bool starts_word = true;
  for (const char32_t character : utf8::decode(lower(text))) {
    const auto code = static_cast<UChar32>(character);
    utf8::append(result, starts_word ? u_totitle(code) : code);
    starts_word = u_isWhitespace(code) != 0;
  }
  return result;
}

std::string reverse(string_view text) {
  std::u32string characters = utf8::decode(text);
  std::ranges::reverse(characters);
  return utf8::encode(characters);
}

std::string character(double code) {
  return code >= 0 && std::isfinite(code) ? utf8::encode(std::u32string(1, static_cast<char32_t>(std::fmod(code, 256))))
                                          : "";
}

std::size_t levenshtein(string_view a, string_view b) {
  constexpr std::size_t kMaxSteps = 1'000'000'000;
  if (a.size() * b.size() > kMaxSteps) {
    throw Error(ErrorCode::LimitExceeded, "the texts are too long for levenshtein", Hint{"cut them with substr"});
  }
  return edit_distance(utf8::decode(a), utf8::decode(b));
}

std::optional<std::string> soundex(string_view text) {
  constexpr string_view kCodes = "0123012-02245501262301-202";  // From A to Z. H and W do not part equal codes.
  if (!utf8::is_ascii(text)) return std::nullopt;
  std::string result;
  char last = 0;
  for (const char c : upper(text)) {
    if (!is_letter(c)) continue;
    const char code = kCodes[c - 'A'];
    if (result.empty() || (code > '0' && code != last)) result += result.empty() ? c : code;
    if (code != '-') last = code;
  }
  if (!result.empty()) result.resize(4, '0');
  return result;
}

using Breaks = std::unique_ptr<icu::BreakIterator>;

std::vector<std::vector<std::string>> sentences(string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const Breaks by_sentence(icu::BreakIterator::createSentenceInstance(icu::Locale::getUS(), status));
  const Breaks by_word(icu::BreakIterator::createWordInstance(icu::Locale::getUS(), status));
  const auto pieces = [](icu::BreakIterator& breaks, const icu::UnicodeString& whole) {
    std::vector<icu::UnicodeString> parts;
    breaks.setText(whole);
    for (int from = 0, to = 0; (to = breaks.next()) != icu::BreakIterator::DONE; from = to) {
      parts.emplace_back(whole, from, to - from);
    }
    return parts;
  };
  std::vector<std::vector<std::string>> result;
  for (const icu::UnicodeString& sentence : pieces(*by_sentence, icu::UnicodeString::fromUTF8(text))) {
    result.emplace_back();
    for (const icu::UnicodeString& word : pieces(*by_word, sentence)) {
      if (u_isalnum(word.char32At(0)) != 0) word.toUTF8String(result.back().emplace_back());
    }
  }
  return result;
}

Value nth_choice(int64_t position, Rest choices) {
  return position >= 1 && position <= std::ssize(choices.columns) ? choices.columns[position - 1].value(choices.row)
                                                                  : Value();
}

int64_t field(std::optional<Value> wanted, Rest choices) {
  const auto found =
      std::ranges::find_if(choices.columns, [&](const auto& choice) { return choice.value(choices.row) == wanted; });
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
       {{"(primitive a, primitive more...) -> text", bind_concat, rowwise(concat)}}},
      {"concat_ws",
       "Joins texts and arrays of text with a separator, leaving out NULLs.",
       {{"(text separator, any a, any more...) -> string", bind_concat_ws, rowwise(concat_ws)}}},
      {"length", "The number of characters, or of a BINARY's bytes.", {{"(binary text) -> int", rowwise(length)}}},
      {"char_length character_length", "The number of characters.", {{"(string text) -> int", rowwise(utf8::length)}}},
      {"octet_length",
       "The number of bytes.",
       {{"(binary text) -> int", rowwise([](string_view text) { return text.size(); })}}},
      recasing("lower lcase", "In lower case.", lower),
      recasing("upper ucase", "In upper case.", upper),
      {"initcap",
       "With each word's first letter in upper case, and the rest in lower.",
       {{"(string text) -> string", rowwise(initcap)}}},
      trimming("trim", "Without the given characters at either end.", true, true),
      trimming("ltrim", "Without the given characters at the start.", true, false),
      trimming("rtrim", "Without the given characters at the end.", false, true),
      padding("lpad", "Filled on the left, or cut, to a length.", true),
      padding("rpad", "Filled on the right, or cut, to a length.", false),
      {"substr substring mid",
       "A part of a text or a BINARY. A negative start counts from the end.",
       {{"(primitive text, int start, int length = 2147483647) -> text", bind_substring, rowwise(substring)}}},
      {"substring_index",
       "What comes before the nth separator, or after the nth from the end if `n` is negative.",
       {{"(string text, string separator, int n) -> string", rowwise(substring_index)}}},
      {"instr",
       "The position of a part, or 0.",
       {{"(string text, string part) -> int",
         rowwise([](string_view text, string_view part) { return locate(part, text, 1); })}}},
      {"locate position",
       "The position of a part at or after `start`, or 0.",
       {{"(string part, string text, int start = 1) -> int", rowwise(locate)}}},
      {"find_in_set",
       "The position of an item in a list with commas, or 0.",
       {{"(string item, string list) -> int", rowwise(find_in_set)}}},
      {"replace",
       "With every `from` replaced.",
       {{"(string text, string from, string to) -> string", rowwise(replace)}}},
      {"translate",
       "With each character of `from` replaced by that of `to`, or dropped if `to` is too short.",
       {{"(string text, string from, string to) -> string", rowwise(translate)}}},
      {"reverse", "Backwards.", {{"(string text) -> string", rowwise(reverse)}}},
      {"repeat", "Repeated `n` times.", {{"(string text, int n) -> string", rowwise(repeat)}}},
      {"space", "`n` spaces.", {{"(int n) -> string", rowwise([](int64_t n) { return repeat(" ", n); })}}},
      {"quote",
       "In single quotes, with a backslash before each one inside.",
       {{"(string text) -> string", rowwise([](string_view text) { return "'" + replace(text, "'", "\\'") + "'"; })}}},
      {"ascii", "The code of the first character, or 0.", {{"(string text) -> int", rowwise([](string_view text) {
                                                              return int64_t{utf8::decode(utf8::prefix(text, 1))[0]};
                                                            })}}},
      {"chr", "The character whose code is `n` modulo 256.", {{"(double n) -> string", rowwise(character)}}},
      {"elt",
       "The nth of the other arguments.",
       {{"(int n, string a, string more...) -> string", rowwise(nth_choice)}}},
      {"field",
       "The position of `a` among the other arguments, or 0.",
       {{"(primitive a, primitive b, primitive more...) -> int", bind_field, rowwise(field)}}},
      {"levenshtein",
       "The fewest edits that turn one text into the other.",
       {{"(string a, string b) -> int", rowwise(levenshtein)}}},
      {"soundex", "The Soundex code of ASCII text.", {{"(string text) -> string", rowwise(soundex)}}},
      {"sentences",
       "The words of each sentence.",
       {{"(string text, string language = '', string country = '') -> array<array<string>>", rowwise(sentences)}}},
  };
}

}  // namespace dipper::engine
