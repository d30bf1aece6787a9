// Bytes as text, and encryption.
#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>

#include "common/error.h"
#include "common/handle.h"
#include "common/strings/text.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "formats/text/base64.h"
#include "formats/text/charset.h"

namespace dipper::engine {
namespace {

using std::string_view;

std::string upper_hex(string_view bytes) { return upper(to_hex(bytes)); }

/// A lone first digit is a byte of its own.
std::optional<std::string> unhex(string_view text) { return from_hex(std::string(text.size() % 2, '0').append(text)); }

/// Takes either alphabet, and passes over anything else, such as line ends.
std::optional<std::string> from_base64(string_view text) {
  std::string digits;
  for (const char c : text.substr(0, text.find('='))) {
    if (is_letter(c) || is_digit(c) || c == '+' || c == '/') digits += c;
    if (c == '-' || c == '_') digits += c == '-' ? '+' : '/';
  }
  return formats::decode_base64(digits);
}

/// ECB mode with PKCS #5 padding, which is Java's default. NULL unless the key has 16, 24 or 32 bytes.
Function aes(string_view name, string_view summary, bool encrypts) {
  const auto run = [encrypts](string_view input, string_view key) -> std::optional<std::string> {
    const EVP_CIPHER* cipher = EVP_get_cipherbyname(fmt::format("aes-{}-ecb", key.size() * 8).c_str());
    if (cipher == nullptr) return std::nullopt;
    const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
    std::string output(input.size() + EVP_MAX_BLOCK_LENGTH, '\0');
    int body = 0;
    int tail = 0;
    if (EVP_CipherInit(context.get(), cipher, unsigned_data(key), nullptr, encrypts ? 1 : 0) != 1 ||
        EVP_CipherUpdate(context.get(), unsigned_data(output), &body, unsigned_data(input),
                         static_cast<int>(input.size())) != 1 ||
        (EVP_CipherFinal(context.get(), unsigned_data(output) + body, &tail) != 1 && !input.empty())) {
      throw Error(ErrorCode::InvalidArgument, "aes_decrypt has the wrong key, or data that aes_encrypt did not make");
    }
    output.resize(body + tail);
    return output;
  };
  return {name, summary, {{"(binary data, binary key) -> binary", rowwise(run)}}};
}

}  // namespace

Functions encoding_functions() {
  using formats::Charset;
  return {
      {"base64", "Bytes in base64.", {{"(binary data) -> string", rowwise(formats::encode_base64)}}},
      {"unbase64", "The bytes of base64 text.", {{"(string text) -> binary", rowwise(from_base64)}}},
      {"hex",
       "A 64-bit integer, or bytes, in hexadecimal.",
       {{"(int n) -> string",
         rowwise([](std::int64_t n) { return fmt::format("{:X}", static_cast<std::uint64_t>(n)); })},
        {"(binary data) -> string", rowwise(upper_hex)},
        {"(string text) -> string", rowwise(upper_hex)}}},
      {"unhex", "The bytes of hexadecimal text, or NULL.", {{"(string text) -> binary", rowwise(unhex)}}},
      {"encode",
       "Text as bytes of a character set.",
       {{"(string text, text charset) -> binary",
         rowwise([](string_view text, Charset& charset) { return charset.encode(text); })}}},
      {"decode",
       "Bytes of a character set as text.",
       {{"(binary data, text charset) -> string",
         rowwise([](string_view bytes, Charset& charset) { return charset.decode(bytes); })}}},
      aes("aes_encrypt", "Encrypts with AES in ECB mode. NULL unless the key has 16, 24 or 32 bytes.", true),
      aes("aes_decrypt", "Undoes `aes_encrypt`.", false),
  };
}

}  // namespace dipper::engine
