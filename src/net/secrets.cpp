#include "net/secrets.h"

#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "common/error.h"
#include "common/strings/text.h"
#include "net/openssl.h"

namespace dipper::net {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, 0);
  if (RAND_bytes(unsigned_data(bytes), static_cast<int>(count)) == 1) return bytes;
  throw Error(ErrorCode::Internal, "the system gives no random bytes: " + openssl_failure());
}

std::string signature(std::string_view key, std::string_view message) {
  std::string bytes(SHA256_DIGEST_LENGTH, 0);
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), unsigned_data(message), message.size(),
           unsigned_data(bytes), nullptr) != nullptr) {
    return bytes;
  }
  throw Error(ErrorCode::Internal, "cannot sign: " + openssl_failure());
}

bool are_same_secret(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace dipper::net
