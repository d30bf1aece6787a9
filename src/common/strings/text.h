#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

namespace dipper {

inline constexpr std::string_view kWhitespace = " \t\r\n\f\v";
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// The bytes as C libraries take them.
inline const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
inline unsigned char* unsigned_data(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

/// Unicode's locale-neutral case mappings, as in Java.
std::string lower(std::string_view text);
std::string upper(std::string_view text);
/// Ignores the case of ASCII letters only, which suits keywords.
bool equals_ignoring_case(std::string_view left, std::string_view right);

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts);

std::string_view trim(std::string_view text, std::string_view characters = kWhitespace);
std::string_view trim_end(std::string_view text, std::string_view characters = kWhitespace);
/// Keeps empty parts, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// Quotes the text, and doubles each quote inside it, as SQL and CSV do.
std::string in_quotes(std::string_view text, char quote);

/// Two digits for each byte, in lower case.
std::string to_hex(std::string_view bytes);
/// Decodes hex digits in either case. Empty unless the whole text is pairs of digits.
std::optional<std::string> from_hex(std::string_view digits);

/// The text's first line, without the line feed.
inline std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

/// Where a byte lies in a text's lines.
struct LinePlace {
  /// `lines` counts the lines before the byte's line. `characters` counts the characters before the byte in its line.
  std::size_t lines = 0;
  std::size_t characters = 0;
  /// The offset at which the byte's line begins.
  std::size_t line_start = 0;
};
/// An offset past the end stands for the end.
LinePlace place_in(std::string_view text, std::size_t offset);

/// The number that all of `text` spells, if it fits. An integer may be given a base.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, std::same_as<int> auto... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base...);
  return error == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
}

/// Untrusted text made fit for a message: quoted, cut short, and with control characters and stray bytes escaped.
std::string excerpt(std::string_view text);

/// The fewest insertions, deletions and substitutions that turn one text into the other.
std::size_t edit_distance(std::u32string_view left, std::u32string_view right);

/// "did you mean 'x'?" for the candidate nearest to a misspelt name, or `otherwise` if none is near.
Hint suggest(std::string_view name, const std::vector<std::string>& candidates, std::string otherwise = {});

}  // namespace dipper
