#include "formats/text/base64.h"

#include <openssl/evp.h>

#include <algorithm>

#include "common/strings/text.h"

namespace dipper::formats {

std::string encode_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(unsigned_data(text), unsigned_data(bytes), static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> decode_base64(std::string_view text) {
  std::string digits(trim_end(text, "="));
  const std::size_t count = digits.size();
  const auto in_alphabet = [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '/'; };
  if (count % 4 == 1 || !std::ranges::all_of(digits, in_alphabet)) return std::nullopt;
  digits.resize((count + 3) / 4 * 4, 'A');
  if (text.size() != count && text.size() != digits.size()) return std::nullopt;

  std::string bytes(digits.size() / 4 * 3, '\0');
  EVP_DecodeBlock(unsigned_data(bytes), unsigned_data(digits), static_cast<int>(digits.size()));
  bytes.resize(count * 3 / 4);
  return bytes;
}

}  // namespace dipper::formats
