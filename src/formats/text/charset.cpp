#include "formats/text/charset.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "common/error.h"
#include "common/strings/text.h"

namespace dipper::formats {

void Charset::Closer::operator()(UConverter* converter) const noexcept { ucnv_close(converter); }

Charset::Charset(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  // ICU takes an empty name for the machine's own, and a path for a file of tables.
  const bool plain = !name.empty() && name.find_first_of("/,") == std::string_view::npos;
  // Java's UTF-16 is big-endian with a byte order mark, which is ICU's second version.
  if (plain) {
    converter_.reset(
        ucnv_open(equals_ignoring_case(name, "UTF-16") ? "UTF-16,version=2" : std::string(name).c_str(), &status));
  }
  if (!converter_) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is not a character set", excerpt(name)),
                Hint{"use a name such as UTF-8, ISO-8859-1 or UTF-16LE"});
  }
  if (ucnv_getMinCharSize(converter_.get()) == 1) ucnv_setSubstChars(converter_.get(), "?", 1, &status);
}

std::string Charset::decode(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  std::string text;
  return icu::UnicodeString(bytes.data(), static_cast<std::int32_t>(bytes.size()), converter_.get(), status)
      .toUTF8String(text);
}

std::string Charset::encode(std::string_view text) {
  const auto characters = icu::UnicodeString::fromUTF8(text);
  UErrorCode status = U_ZERO_ERROR;
  std::string bytes(characters.extract(nullptr, 0, converter_.get(), status), '\0');
  status = U_ZERO_ERROR;
  characters.extract(bytes.data(), static_cast<std::int32_t>(bytes.size()), converter_.get(), status);
  return bytes;
}

}  // namespace dipper::formats
