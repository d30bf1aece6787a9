#include "net/tls.h"

#include <fmt/format.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "common/error.h"
#include "net/bundle.h"
#include "net/errors.h"
#include "net/openssl.h"

namespace dipper::net {
namespace {

using Cause = SecurityError::Cause;

void use_identity(SSL_CTX* context, const TlsMaterial& material) {
  const std::vector<Certificate> chain = pem_certificates(material.certificates);
  bool usable = !chain.empty() && SSL_CTX_use_certificate(context, chain[0].get()) == 1;
  for (std::size_t index = 1; usable && index < chain.size(); ++index) {
    usable = SSL_CTX_add1_chain_cert(context, chain[index].get()) == 1;
  }
  if (!usable || SSL_CTX_use_PrivateKey(context, pem_key(material.key, "").get()) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw Error(ErrorCode::InvalidArgument, "cannot use the key with its certificate: " + openssl_failure(),
                Hint{"check that the first certificate is the one made for that key"});
  }
}

bool refuses_certificate(int reason) {
  constexpr std::array kAlerts{SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED, SSL_R_SSLV3_ALERT_BAD_CERTIFICATE,
                               SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN,   SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED,
                               SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED,   SSL_R_TLSV1_ALERT_UNKNOWN_CA};
  return std::ranges::count(kAlerts, reason) > 0;
}

}  // namespace

TlsContext::TlsContext(const TlsMaterial& material, PeerCheck check)
    : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free), check_(check) {
  SSL_CTX* context = context_.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  // Otherwise each record costs two system calls. A larger buffer is slower: OpenSSL moves its rest for each record.
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_verify(context, check == PeerCheck::None ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);

  X509_STORE* trusted = SSL_CTX_get_cert_store(context);
  // As in Java, a trusted certificate need not be a root.
  X509_STORE_set_flags(trusted, X509_V_FLAG_PARTIAL_CHAIN);
  for (const Certificate& each : pem_certificates(material.authorities)) X509_STORE_add_cert(trusted, each.get());
  if (material.authorities.empty()) {
    SSL_CTX_set_default_verify_paths(context);
    if (!bundled_authorities().empty()) SSL_CTX_load_verify_file(context, bundled_authorities().c_str());
  }
  if (!material.key.empty()) use_identity(context, material);
}

TlsStream::TlsStream(const TlsContext& context, int descriptor, const std::string& host)
    : session_(SSL_new(context.context_.get()), SSL_free), host_(host) {
  SSL_set_fd(session_.get(), descriptor);
  SSL_set_connect_state(session_.get());
  const Handle<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> numeric(a2i_IPADDRESS(host.c_str()));
  if (!numeric) SSL_set_tlsext_host_name(session_.get(), host.c_str());
  if (context.check_ == PeerCheck::AuthorityAndHost && SSL_set1_host(session_.get(), host.c_str()) != 1) {
    throw SecurityError(Cause::WrongHost, fmt::format("no certificate can be for {}: {}", host, openssl_failure()));
  }
}

TlsStream::TlsStream(const TlsContext& context, int descriptor) : session_(SSL_new(context.context_.get()), SSL_free) {
  SSL_set_fd(session_.get(), descriptor);
  SSL_set_accept_state(session_.get());
  SSL_set_options(session_.get(), SSL_OP_NO_RENEGOTIATION);
}

std::size_t TlsStream::write(std::string_view bytes) {
  ERR_clear_error();
  std::size_t size = 0;
  if (SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &size) != 1) check_failure();
  return size;
}

std::size_t TlsStream::read(std::span<char> into) {
  ERR_clear_error();
  std::size_t size = 0;
  if (SSL_read_ex(session_.get(), into.data(), into.size(), &size) != 1) check_failure();
  return size;
}

bool TlsStream::waits_to_write() const { return SSL_want_write(session_.get()); }

void TlsStream::check_failure() {
  const int system_error = errno;
  const int kind = SSL_get_error(session_.get(), 0);
  if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE) return;
  if (kind == SSL_ERROR_SYSCALL && system_error == 0) throw PeerClosed();
  if (kind == SSL_ERROR_SYSCALL) throw ConnectionError(std::generic_category().message(system_error));
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const std::string description = openssl_failure();
  if (kind == SSL_ERROR_ZERO_RETURN || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING) throw PeerClosed();
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) throw_unverified(SSL_get_verify_result(session_.get()));
  if (refuses_certificate(reason)) {
    throw SecurityError(Cause::CertificateRefused,
                        SSL_get_certificate(session_.get()) == nullptr
                            ? "it wants a certificate from its clients"
                            : fmt::format("it refused this client's certificate ({})", description));
  }
  if (SSL_get_peer_finished(session_.get(), nullptr, 0) > 0) throw ConnectionError(description);
  throw SecurityError(Cause::Tls, "the TLS handshake failed: " + description);
}

void TlsStream::throw_unverified(long verdict) const {
  if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
    throw SecurityError(Cause::WrongHost, "its certificate is not for the host name " + host_);
  }
  constexpr std::array<long, 5> kUntrusted{X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT, X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT,
                                           X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY,
                                           X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN,
                                           X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE};
  if (std::ranges::count(kUntrusted, verdict) > 0) {
    throw SecurityError(Cause::UnknownAuthority, "its certificate comes from an authority that is not trusted");
  }
  throw SecurityError(Cause::BadCertificate,
                      fmt::format("its certificate is not valid: {}", X509_verify_cert_error_string(verdict)));
}

}  // namespace dipper::net
