#include "net/sasl.h"

#include <fmt/format.h>
#include <sasl/sasl.h>

#include <array>
#include <utility>

#include "common/big_endian.h"
#include "net/errors.h"

namespace dipper::net {
namespace {

int log_nothing(void* /*context*/, int /*level*/, const char* /*message*/) { return SASL_OK; }

/// Cyrus declares every callback with one type, and calls it with another.
template <typename Function>
sasl_callback_t callback(unsigned long id, Function* function) {
  return {id, reinterpret_cast<int (*)()>(reinterpret_cast<void (*)()>(function)), nullptr};
}

}  // namespace

struct SaslClient::Exchange {
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { sasl_dispose(&connection); }

  /// Runs a call again while Cyrus asks for a name or a password.
  template <typename Call>
  int answering(const SaslIdentity& identity, Call call) {
    if (identity.kerberos) identity.kerberos->use_on_this_thread();
    sasl_interact_t* prompts = nullptr;
    int status = SASL_INTERACT;
    while ((status = call(&prompts)) == SASL_INTERACT) {
      for (sasl_interact_t* prompt = prompts; prompt->id != SASL_CB_LIST_END; ++prompt) {
        static const std::string kNobody;
        const std::string& name = prompt->id == SASL_CB_AUTHNAME ? identity.user : kNobody;
        const std::string& answer = prompt->id == SASL_CB_PASS ? identity.password : name;
        prompt->result = answer.c_str();
        prompt->len = answer.size();
      }
    }
    return status;
  }

  [[nodiscard]] unsigned number(int property) const {
    const void* value = nullptr;
    return sasl_getprop(connection, property, &value) == SASL_OK ? *static_cast<const unsigned*>(value) : 0;
  }

  std::string code(decltype(sasl_encode)* function, std::string_view bytes) const {
    const char* coded = nullptr;
    unsigned size = 0;
    if (function(connection, bytes.data(), bytes.size(), &coded, &size) == SASL_OK) return {coded, size};
    throw SecurityError(SecurityError::Cause::Sasl, sasl_errdetail(connection));
  }

  /// One without a function says that its prompt will be answered.
  std::array<sasl_callback_t, 5> callbacks{
      {callback(SASL_CB_LOG, log_nothing), {SASL_CB_AUTHNAME}, {SASL_CB_USER}, {SASL_CB_PASS}, {SASL_CB_LIST_END}}};
  sasl_conn_t* connection = nullptr;
};

SaslClient::SaslClient(const SaslIdentity& identity, std::string host)
    : identity_(identity), host_(std::move(host)), exchange_(std::make_unique<Exchange>()) {
  [[maybe_unused]] static const int kStarted = sasl_client_init(nullptr);
  const int status = sasl_client_new(identity.service.c_str(), host_.c_str(), nullptr, nullptr,
                                     exchange_->callbacks.data(), 0, &exchange_->connection);
  if (status != SASL_OK) throw SecurityError(SecurityError::Cause::Sasl, sasl_errstring(status, nullptr, nullptr));
  const sasl_security_properties_t layer{.max_ssf = identity.can_protect ? UINT16_MAX : 0U,
                                         .maxbufsize = identity.can_protect ? 0xFFFFFFU : 0U};
  sasl_setprop(exchange_->connection, SASL_SEC_PROPS, &layer);
}

SaslClient::~SaslClient() = default;

std::string SaslClient::start() {
  if (identity_.kerberos) identity_.kerberos->fetch_ticket(identity_.service, host_);
  const char* message = nullptr;
  unsigned size = 0;
  const int status = exchange_->answering(identity_, [&](sasl_interact_t** prompts) {
    return sasl_client_start(exchange_->connection, identity_.mechanism.c_str(), prompts, &message, &size, nullptr);
  });
  return take(status, message, size);
}

std::optional<std::string> SaslClient::step(std::string_view challenge) {
  if (complete_) return std::nullopt;
  const char* message = nullptr;
  unsigned size = 0;
  const int status = exchange_->answering(identity_, [&](sasl_interact_t** prompts) {
    return sasl_client_step(exchange_->connection, challenge.data(), challenge.size(), prompts, &message, &size);
  });
  std::string answer = take(status, message, size);
  return complete_ && answer.empty() ? std::nullopt : std::optional(std::move(answer));
}

std::string SaslClient::wrap(std::string_view bytes) {
  if (exchange_->number(SASL_SSF) == 0) return big_endian(bytes.size(), 4).append(bytes);
  std::string frames;
  const std::size_t most = exchange_->number(SASL_MAXOUTBUF);
  for (std::size_t at = 0; at < bytes.size(); at += most) {
    frames += exchange_->code(sasl_encode, bytes.substr(at, most));
  }
  return frames;
}

std::string SaslClient::unwrap(std::string_view frame) {
  return exchange_->number(SASL_SSF) == 0 ? std::string(frame.substr(4)) : exchange_->code(sasl_decode, frame);
}

std::string SaslClient::take(int status, const char* message, unsigned size) {
  if (status != SASL_OK && status != SASL_CONTINUE) {
    throw SecurityError(SecurityError::Cause::Sasl, fmt::format("the {} login failed: {}", identity_.mechanism,
                                                                sasl_errdetail(exchange_->connection)));
  }
  complete_ = status == SASL_OK;
  return size == 0 ? "" : std::string(message, size);
}

}  // namespace dipper::net
