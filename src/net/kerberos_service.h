#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "common/config/properties.h"

struct gss_cred_id_struct;
struct gss_ctx_id_struct;

namespace dipper::net {

/// The keys with which a server accepts tickets for its principal. Thread-safe.
class KerberosService {
 public:
  /// Takes `<prefix>principal`, which may be `*` for any in the keytab, and `<prefix><keytab_name>`. Throws
  /// InvalidArgument.
  KerberosService(const Properties& settings, const std::string& prefix, const NoticeSink& notice,
                  const std::string& keytab_name = "keytab");

 private:
  friend class KerberosAcceptor;

  std::shared_ptr<gss_cred_id_struct> keys_;
};

/// The server's side of one login by GSSAPI or SPNEGO, and the protection of what follows it. Calls throw Denied.
/// Not thread-safe.
class KerberosAcceptor {
 public:
  explicit KerberosAcceptor(const KerberosService& service) : keys_(service.keys_) {}
  KerberosAcceptor(const KerberosAcceptor&) = delete;
  KerberosAcceptor& operator=(const KerberosAcceptor&) = delete;
  ~KerberosAcceptor();

  /// The answer to a client's token, which may be empty.
  std::string step(std::string_view token);
  /// Empty until the login is complete.
  [[nodiscard]] const std::string& principal() const { return principal_; }

  std::string wrap(std::string_view bytes, bool encrypted);
  std::string unwrap(std::string_view token, bool must_be_encrypted);
  /// The most bytes whose token has at most this size.
  std::size_t wrap_limit(std::size_t token_size, bool encrypted);

 private:
  std::shared_ptr<gss_cred_id_struct> keys_;
  gss_ctx_id_struct* context_ = nullptr;
  std::string principal_;
};

}  // namespace dipper::net
