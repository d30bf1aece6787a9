// Bytes as text, and encryption.
#include <fmt/compile.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>

#include "common/error.h"
#include "common/handle.h"
#include "common/strings/characters.h"
#include "common/strings/text.h"
#include "engine/functions/conversion.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"
#include "formats/text/base64.h"
#include "formats/text/charset.h"

namespace dipper::engine {
namespace {

using std::string_view;

string_view upper_hex(string_view bytes, Room& room) {
  char* const first = room.take_unchecked(bytes.size() * 2);
  return {first, utf8::write_hex(first, bytes, "0123456789ABCDEF")};
}

string_view integer_hex(std::int64_t number, Room& room) {
  char* const first = room.take_unchecked(sizeof number * 2);
  return {first, fmt::format_to(first, FMT_COMPILE("{:X}"), static_cast<std::uint64_t>(number))};
}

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

/// Text is stored as UTF-8, so for that character set a cast does the work.
Typed bind_charset(Binding& call) {
  const bool is_utf8 = call.arguments[1].is_known() && equals_ignoring_case(call.known(1).text(), "UTF-8");
  return is_utf8 ? convert(call.arguments[0], call.result, call.dialect) : call.kernel(call.result);
}

/// ECB mode with PKCS #5 padding, which is Java's default.
class Aes {
 public:
  explicit Aes(bool encrypts) : encrypts_(encrypts ? 1 : 0) {}

  /// Empty unless the key has 16, 24 or 32 bytes.
  std::optional<string_view> run(string_view input, string_view key, Room& room) {
    if (key != key_) {
      const EVP_CIPHER* cipher = EVP_get_cipherbyname(fmt::format("aes-{}-ecb", key.size() * 8).c_str());
      has_key_ =
          cipher != nullptr && EVP_CipherInit(context_.get(), cipher, unsigned_data(key), nullptr, encrypts_) == 1;
      key_ = key;
    }
    if (!has_key_) return std::nullopt;
    char* const first = room.take_unchecked(input.size() + EVP_MAX_BLOCK_LENGTH);
    auto* const out = reinterpret_cast<unsigned char*>(first);
    int body = 0;
    int tail = 0;
    if (EVP_CipherInit_ex2(context_.get(), nullptr, nullptr, nullptr, encrypts_, nullptr) != 1 ||
        EVP_CipherUpdate(context_.get(), out, &body, unsigned_data(input), static_cast<int>(input.size())) != 1 ||
        (EVP_CipherFinal(context_.get(), out + body, &tail) != 1 && !input.empty())) {
      throw Error(ErrorCode::InvalidArgument, "aes_decrypt has the wrong key, or data that aes_encrypt did not make");
    }
    return string_view(first, body + tail);
  }

 private:
  int encrypts_;
  Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context_{EVP_CIPHER_CTX_new()};
  std::string key_;
  bool has_key_ = false;
};

Function aes(string_view name, string_view summary, bool encrypts) {
  const Kernel kernel = [encrypts](Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
    Aes cipher(encrypts);
    rowwise([&](string_view input, string_view key, Room& room) { return cipher.run(input, key, room); })(arguments,
                                                                                                          result, rows);
  };
  return {name, summary, {{"(binary data, binary key) -> binary", kernel}}};
}

}  // namespace

Functions encoding_functions() {
  using formats::Charset;
  return {
      {"base64", "Bytes in base64.", {{"(binary data) -> string", rowwise(formats::encode_base64)}}},
      {"unbase64", "The bytes of base64 text.", {{"(string text) -> binary", rowwise(from_base64)}}},
      {"hex",
       "A 64-bit integer, or bytes, in hexadecimal.",
       {{"(int n) -> string", rowwise(integer_hex)},
        {"(binary data) -> string", rowwise(upper_hex)},
        {"(string text) -> string", rowwise(upper_hex)}}},
      {"unhex", "The bytes of hexadecimal text, or NULL.", {{"(string text) -> binary", rowwise(unhex)}}},
      {"encode",
       "Text as bytes of a character set.",
       {{"(string text, text charset) -> binary", bind_charset,
         rowwise([](string_view text, Charset& charset) { return charset.encode(text); })}}},
      {"decode",
       "Bytes of a character set as text.",
       {{"(binary data, text charset) -> string", bind_charset,
         rowwise([](string_view bytes, Charset& charset) { return charset.decode(bytes); })}}},
      aes("aes_encrypt", "Encrypts with AES in ECB mode. NULL unless the key has 16, 24 or 32 bytes.", true),
      aes("aes_decrypt", "Undoes `aes_encrypt`.", false),
  };
}

}  // namespace dipper::engine
