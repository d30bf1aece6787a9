#pragma once

#include <string>

namespace dipper::net {

/// Keys and certificates as JKS, PKCS12 or PEM, which their bytes tell apart.
struct StoreFile {
  std::string bytes;
  std::string password;
  /// Empty if it is the store's.
  std::string key_password;
  // The settings that gave the bytes and the password, for messages.
  std::string setting;
  std::string password_setting;

  bool operator==(const StoreFile&) const = default;
};

// These give PEM, and throw InvalidArgument if the store cannot be opened or does not hold what is asked for.

/// All of a store's certificates.
std::string trusted_certificates(const StoreFile& store);
/// The first private key, not encrypted.
std::string private_key(const StoreFile& store);
/// That key's certificate, then those that signed it.
std::string certificate_chain(const StoreFile& store);

}  // namespace dipper::net
