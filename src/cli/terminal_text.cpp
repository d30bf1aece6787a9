#include "cli/terminal_text.h"

#include <fmt/format.h>
#include <unicode/uchar.h>

#include "common/strings/utf8.h"

namespace dipper::cli {

std::string harmless(std::string_view bytes) {
  std::string text;
  for (const char32_t character : utf8::decode(bytes)) {
    if (character == '\n' || character == '\t') {
      text += character == '\n' ? "\\n" : "\\t";
    } else if (u_charType(static_cast<UChar32>(character)) == U_CONTROL_CHAR) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned>(character));
    } else if (u_hasBinaryProperty(static_cast<UChar32>(character), UCHAR_BIDI_CONTROL) != 0) {
      text += fmt::format("\\u{:04x}", static_cast<unsigned>(character));  // It would reorder the rest of its line.
    } else {
      utf8::append(text, character);
    }
  }
  return text;
}

std::size_t display_width(std::string_view text) {
  if (utf8::is_ascii(text)) return text.size();
  std::size_t width = 0;
  for (const char32_t character : utf8::decode(text)) {
    const auto code = static_cast<UChar32>(character);
    const int shape = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
    if (u_charType(code) != U_NON_SPACING_MARK && u_charType(code) != U_FORMAT_CHAR) {
      width += shape == U_EA_WIDE || shape == U_EA_FULLWIDTH ? 2 : 1;
    }
  }
  return width;
}

std::string_view fitting_start(std::string_view text, std::size_t width) {
  // The character after the last that fits could be a mark, which has no width.
  if (width > 0 && utf8::is_ascii(text.substr(0, width + 1))) return text.substr(0, width);
  std::size_t size = 0;
  for (std::size_t used = 0; size < text.size();) {
    const std::string_view character = utf8::prefix(text.substr(size), 1);
    used += display_width(character);
    if (used > width && size > 0) break;
    size += character.size();
  }
  return text.substr(0, size);
}

}  // namespace dipper::cli
