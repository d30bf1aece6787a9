#include "net/kerberos_service.h"

#include <fmt/format.h>
#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>

#include "common/error.h"
#include "common/handle.h"
#include "common/strings/text.h"
#include "net/kerberos.h"

namespace dipper::net {
namespace {

template <typename Object, OM_uint32 (*release)(OM_uint32*, Object**)>
void release_gss(Object* object) {
  OM_uint32 minor = 0;
  release(&minor, &object);
}
using GssName = Handle<gss_name_struct, release_gss<gss_name_struct, gss_release_name>>;

/// GSSAPI does not write to its inputs.
gss_buffer_desc as_buffer(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};  // NOLINT(cppcoreguidelines-pro-type-const-cast)
}

/// Frees an output.
std::string taken(gss_buffer_desc& buffer) {
  std::string bytes = buffer.length == 0 ? "" : std::string(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 minor = 0;
  gss_release_buffer(&minor, &buffer);
  return bytes;
}

std::string gss_failure(OM_uint32 major, OM_uint32 minor) {
  const bool is_specific = minor != 0 && (major == GSS_S_FAILURE || major == GSS_S_NO_CRED);
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_buffer_desc text{};
  gss_display_status(&ignored, is_specific ? minor : major, is_specific ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                     GSS_C_NO_OID, &more, &text);
  return std::string(trim_end(taken(text), {"\0", 1}));
}

void check_gss(OM_uint32 major, OM_uint32 minor) {
  if (major != GSS_S_COMPLETE) {
    throw Error(ErrorCode::Denied, "Kerberos refuses the client: " + gss_failure(major, minor));
  }
}

}  // namespace

KerberosService::KerberosService(const Properties& settings, const std::string& prefix, const NoticeSink& notice,
                                 const std::string& keytab_name) {
  const std::string principal = with_this_host(find_property(settings, prefix + "principal").value_or(""));
  const std::string keytab = find_property(settings, prefix + keytab_name).value_or("");
  if (principal.empty() || keytab.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("Kerberos needs {0}principal and {0}{1}", prefix, keytab_name));
  }
  check_keytab(prefix + keytab_name, keytab, notice);

  OM_uint32 minor = 0;
  gss_buffer_desc text = as_buffer(principal);
  gss_name_t name = GSS_C_NO_NAME;
  OM_uint32 major =
      principal == "*" ? GSS_S_COMPLETE : gss_import_name(&minor, &text, GSS_KRB5_NT_PRINCIPAL_NAME, &name);
  const GssName owner(name);
  const std::string file = "FILE:" + keytab;
  gss_key_value_element_desc source{"keytab", file.c_str()};
  const gss_key_value_set_desc store{1, &source};
  gss_cred_id_t keys = GSS_C_NO_CREDENTIAL;
  if (major == GSS_S_COMPLETE) {
    major = gss_acquire_cred_from(&minor, name, GSS_C_INDEFINITE, GSS_C_NO_OID_SET, GSS_C_ACCEPT, &store, &keys,
                                  nullptr, nullptr);
  }
  if (major != GSS_S_COMPLETE) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the keytab {} does not serve {}: {}", keytab, principal, gss_failure(major, minor)),
                Hint{fmt::format("klist -k lists its principals; check {}principal", prefix)});
  }
  keys_.reset(keys, release_gss<gss_cred_id_struct, gss_release_cred>);
}

KerberosAcceptor::~KerberosAcceptor() {
  OM_uint32 minor = 0;
  gss_delete_sec_context(&minor, &context_, GSS_C_NO_BUFFER);
}

std::string KerberosAcceptor::step(std::string_view token) {
  OM_uint32 minor = 0;
  OM_uint32 flags = 0;
  gss_buffer_desc input = as_buffer(token);
  gss_buffer_desc output{};
  gss_name_t client = GSS_C_NO_NAME;
  const OM_uint32 major = gss_accept_sec_context(&minor, &context_, keys_.get(), &input, GSS_C_NO_CHANNEL_BINDINGS,
                                                 &client, nullptr, &output, &flags, nullptr, nullptr);
  const GssName owner(client);
  std::string answer = taken(output);
  if (major == GSS_S_CONTINUE_NEEDED) return answer;
  check_gss(major, minor);
  if ((flags & GSS_C_ANON_FLAG) != 0) throw Error(ErrorCode::Denied, "an anonymous ticket names no user");
  const OM_uint32 named = gss_display_name(&minor, client, &output, nullptr);
  check_gss(named, minor);
  principal_ = taken(output);
  return answer;
}

std::string KerberosAcceptor::wrap(std::string_view bytes, bool encrypted) {
  OM_uint32 minor = 0;
  gss_buffer_desc input = as_buffer(bytes);
  gss_buffer_desc output{};
  const OM_uint32 major = gss_wrap(&minor, context_, encrypted ? 1 : 0, GSS_C_QOP_DEFAULT, &input, nullptr, &output);
  check_gss(major, minor);
  return taken(output);
}

std::string KerberosAcceptor::unwrap(std::string_view token, bool must_be_encrypted) {
  OM_uint32 minor = 0;
  gss_buffer_desc input = as_buffer(token);
  gss_buffer_desc output{};
  int was_encrypted = 0;
  const OM_uint32 major = gss_unwrap(&minor, context_, &input, &output, &was_encrypted, nullptr);
  std::string bytes = taken(output);
  check_gss(major, minor);
  if (must_be_encrypted && was_encrypted == 0) throw Error(ErrorCode::Denied, "a message was not encrypted as agreed");
  return bytes;
}

std::size_t KerberosAcceptor::wrap_limit(std::size_t token_size, bool encrypted) {
  OM_uint32 minor = 0;
  OM_uint32 size = 0;
  const OM_uint32 major =
      gss_wrap_size_limit(&minor, context_, encrypted ? 1 : 0, GSS_C_QOP_DEFAULT, token_size, &size);
  check_gss(major, minor);
  return size;
}

}  // namespace dipper::net
