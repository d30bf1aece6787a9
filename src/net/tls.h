#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace dipper::net {

enum class PeerCheck : std::uint8_t { None, AccessControl, AuthorityAndHost };

/// In PEM. Any may be empty, and without authorities those of OpenSSL's default paths are trusted.
struct TlsMaterial {
  std::string authorities;
  std::string certificates;
  std::string key;
};

/// What all TLS connections with one identity share. It speaks TLS 1.2 and later. Thread-safe.
class TlsContext {
 public:
  /// Throws InvalidArgument.
  TlsContext(const TlsMaterial& material, PeerCheck check);

 private:
  friend class TlsStream;

  std::shared_ptr<SSL_CTX> context_;
  PeerCheck check_;
};

/// TLS over a connected socket that never waits. The handshake happens within the first calls.
/// They return 0 if nothing can be moved yet, and throw ConnectionError or SecurityError. Not thread-safe.
class TlsStream {
 public:
  /// As the client of `host`. The descriptor must outlive it.
  TlsStream(const TlsContext& context, int descriptor, const std::string& host);
  /// As the server.
  TlsStream(const TlsContext& context, int descriptor);

  /// After 0, call it again with bytes that begin the same.
  std::size_t write(std::string_view bytes);
  std::size_t read(std::span<char> into);
  /// Whether the last call that moved nothing waits for room to write, and not for bytes.
  [[nodiscard]] bool waits_to_write() const;

 private:
  void check_failure();
  [[noreturn]] void throw_unverified(long verdict) const;

  std::shared_ptr<SSL> session_;
  std::string host_;
};

}  // namespace dipper::net
