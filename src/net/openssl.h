#pragma once

#include <openssl/bio.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <string>
#include <string_view>
#include <vector>

#include "common/handle.h"

/// What the users of OpenSSL in this folder share.
namespace dipper::net {

using Bio = Handle<BIO, BIO_free>;
using Certificate = Handle<X509, X509_free>;
using PrivateKey = Handle<EVP_PKEY, EVP_PKEY_free>;

/// The bytes must outlive it.
inline Bio reading(std::string_view bytes) {
  return Bio(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())));
}

inline std::vector<Certificate> pem_certificates(std::string_view pem) {
  std::vector<Certificate> certificates;
  const Bio input = reading(pem);
  while (X509* next = PEM_read_bio_X509_AUX(input.get(), nullptr, nullptr, nullptr)) certificates.emplace_back(next);
  ERR_clear_error();
  return certificates;
}

/// Null if there is none, or if the password does not open it.
inline PrivateKey pem_key(std::string_view pem, std::string password) {
  return PrivateKey(PEM_read_bio_PrivateKey(reading(pem).get(), nullptr, nullptr, password.data()));
}

/// Why this thread's last call failed. It forgets the failure.
inline std::string openssl_failure() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

}  // namespace dipper::net
