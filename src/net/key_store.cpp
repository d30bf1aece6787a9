#include "net/key_store.h"

#include <fmt/format.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/sha.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "common/big_endian.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "net/openssl.h"

namespace dipper::net {
namespace {

struct StoreContents {
  /// Null unless it was wanted.
  PrivateKey key;
  std::vector<Certificate> chain;
  std::vector<Certificate> others;
};

Error unreadable_store(const StoreFile& store, std::string_view reason, std::string hint) {
  ERR_clear_error();
  return {ErrorCode::InvalidArgument, fmt::format("cannot use {}: {}", store.setting, reason), Hint{std::move(hint)}};
}

Error damaged_store(const StoreFile& store) {
  return unreadable_store(store, "it is not a whole JKS, PKCS12 or PEM store", "check the file with keytool -list");
}

Error wrong_store_password(const StoreFile& store) {
  return unreadable_store(store, "the password is wrong or missing", "check " + store.password_setting);
}

Error wrong_key_password(const StoreFile& store) {
  return unreadable_store(store, "the key's password is wrong or missing", "check ssl.key.password");
}

const std::string& key_password_of(const StoreFile& store) {
  return store.key_password.empty() ? store.password : store.key_password;
}

/// Java's own format, which OpenSSL does not read.
class JksReader {
 public:
  static constexpr std::string_view kMagic = "\xFE\xED\xFE\xED";

  explicit JksReader(const StoreFile& store) : store_(store), rest_(store.bytes) {}

  StoreContents read(bool wants_key) {
    constexpr std::uint32_t kKeyEntry = 1;
    take(kMagic.size());
    names_certificate_types_ = number(4) >= 2;
    StoreContents contents;
    std::string_view sealed_key;
    for (std::uint32_t entries = number(4); entries > 0; --entries) {
      const bool has_key = number(4) == kKeyEntry;
      take(number(2));  // alias
      take(8);          // date
      const bool is_first_key = has_key && sealed_key.empty();
      const std::string_view sealed = take(has_key ? number(4) : 0);
      if (is_first_key) sealed_key = sealed;
      for (std::uint32_t count = has_key ? number(4) : 1; count > 0; --count) {
        (is_first_key ? contents.chain : contents.others).push_back(certificate());
      }
    }
    check_password();
    if (wants_key && !sealed_key.empty()) contents.key = unseal(sealed_key);
    return contents;
  }

 private:
  static std::string sha1(std::string_view bytes) {
    std::string digest(SHA_DIGEST_LENGTH, '\0');
    SHA1(unsigned_data(bytes), bytes.size(), unsigned_data(digest));
    return digest;
  }

  static std::string utf16(const std::string& password) {
    const icu::UnicodeString units = icu::UnicodeString::fromUTF8(password);
    std::string bytes;
    for (std::int32_t index = 0; index < units.length(); ++index) bytes += big_endian(units[index], 2);
    return bytes;
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw damaged_store(store_);
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::uint32_t number(std::size_t width) {
    std::uint32_t value = 0;
    for (const char byte : take(width)) value = (value << 8) | static_cast<std::uint8_t>(byte);
    return value;
  }

  Certificate certificate() {
    if (names_certificate_types_) take(number(2));
    Certificate found(d2i_X509_bio(reading(take(number(4))).get(), nullptr));
    if (!found) throw damaged_store(store_);
    return found;
  }

  /// As in Java, a store is read unchecked if no password is given.
  void check_password() {
    const std::string body = store_.bytes.substr(0, store_.bytes.size() - rest_.size());
    const std::string_view digest = take(SHA_DIGEST_LENGTH);
    if (!store_.password.empty() && digest != sha1(utf16(store_.password) + "Mighty Aphrodite" + body)) {
      throw wrong_store_password(store_);
    }
  }

  /// The key lies between a salt and a check, under a stream of digests of the password.
  [[nodiscard]] PrivateKey unseal(std::string_view sealed) const {
    const Handle<X509_SIG, X509_SIG_free> envelope(d2i_PKCS8_bio(reading(sealed).get(), nullptr));
    const ASN1_OCTET_STRING* octets = nullptr;
    if (envelope) X509_SIG_get0(envelope.get(), nullptr, &octets);
    if (octets == nullptr || ASN1_STRING_length(octets) < 2 * SHA_DIGEST_LENGTH) throw damaged_store(store_);
    const std::string bytes(ASN1_STRING_get0_data(octets), ASN1_STRING_get0_data(octets) + ASN1_STRING_length(octets));

    const std::string password = utf16(key_password_of(store_));
    std::string stream = bytes.substr(0, SHA_DIGEST_LENGTH);
    std::string plain = bytes.substr(stream.size(), bytes.size() - (2 * stream.size()));
    for (std::size_t at = 0; at < plain.size(); ++at) {
      if (at % stream.size() == 0) stream = sha1(stream.insert(0, password));
      plain[at] = static_cast<char>(plain[at] ^ stream[at % stream.size()]);
    }
    if (!bytes.ends_with(sha1(password + plain))) throw wrong_key_password(store_);
    return PrivateKey(d2i_PrivateKey_bio(reading(plain).get(), nullptr));
  }

  const StoreFile& store_;
  std::string_view rest_;
  bool names_certificate_types_ = true;
};

StoreContents read_pkcs12(const StoreFile& store) {
  // Java 8 encrypts these stores with RC2.
  static const Handle<OSSL_PROVIDER, OSSL_PROVIDER_unload> kLegacy(OSSL_PROVIDER_try_load(nullptr, "legacy", 1));
  const Handle<PKCS12, PKCS12_free> file(d2i_PKCS12_bio(reading(store.bytes).get(), nullptr));
  if (!file) throw damaged_store(store);
  EVP_PKEY* key = nullptr;
  X509* own = nullptr;
  STACK_OF(X509)* rest = nullptr;
  if (PKCS12_parse(file.get(), store.password.c_str(), &key, &own, &rest) != 1) throw wrong_store_password(store);
  StoreContents contents{PrivateKey(key)};
  if (own != nullptr) contents.chain.emplace_back(own);
  while (X509* next = sk_X509_shift(rest)) (own != nullptr ? contents.chain : contents.others).emplace_back(next);
  sk_X509_free(rest);
  return contents;
}

/// A property file's continued lines put a whole PEM block on one line, which Java reads and OpenSSL does not.
std::string with_pem_lines(std::string_view text) {
  constexpr std::string_view kDashes = "-----";
  if (trim(text).find('\n') != std::string_view::npos) return std::string(text.substr(text.find(kDashes)));
  std::string lines;
  bool is_label = false;
  for (std::size_t at = 0, end = 0; (end = text.find(kDashes, at)) != std::string_view::npos;
       at = end + kDashes.size()) {
    std::string part(text.substr(at, end - at));
    if (!is_label) std::erase_if(part, is_space);
    lines += is_label ? fmt::format("{0}{1}{0}\n", kDashes, part) : part + (part.empty() ? "" : "\n");
    is_label = !is_label;
  }
  return lines;
}

StoreContents read_pem(const StoreFile& store, bool wants_key) {
  const std::string pem = with_pem_lines(store.bytes);
  StoreContents contents{.chain = pem_certificates(pem)};
  if (wants_key && pem.find("PRIVATE KEY-----") != std::string::npos) {
    contents.key = pem_key(pem, key_password_of(store));
    if (!contents.key) {
      throw pem.find("ENCRYPTED") == std::string::npos ? damaged_store(store) : wrong_key_password(store);
    }
  }
  return contents;
}

StoreContents open_store(const StoreFile& store, bool wants_key) {
  if (store.bytes.starts_with(JksReader::kMagic)) return JksReader(store).read(wants_key);
  return store.bytes.find("-----BEGIN ") != std::string::npos ? read_pem(store, wants_key) : read_pkcs12(store);
}

std::string written_text(const Bio& output) {
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(output.get(), &text));
  return {text, size};
}

std::string certificates_text(const StoreFile& store, const std::vector<Certificate>& certificates) {
  if (certificates.empty()) throw unreadable_store(store, "it holds no certificate", "check that it is the right file");
  const Bio output(BIO_new(BIO_s_mem()));
  for (const Certificate& certificate : certificates) PEM_write_bio_X509(output.get(), certificate.get());
  return written_text(output);
}

}  // namespace

std::string trusted_certificates(const StoreFile& store) {
  StoreContents contents = open_store(store, false);
  std::ranges::move(contents.chain, std::back_inserter(contents.others));
  return certificates_text(store, contents.others);
}

std::string private_key(const StoreFile& store) {
  const PrivateKey key = open_store(store, true).key;
  if (!key) throw unreadable_store(store, "it holds no private key", "name the store with this client's own key");
  const Bio output(BIO_new(BIO_s_mem()));
  PEM_write_bio_PrivateKey(output.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  return written_text(output);
}

std::string certificate_chain(const StoreFile& store) {
  return certificates_text(store, open_store(store, false).chain);
}

}  // namespace dipper::net
