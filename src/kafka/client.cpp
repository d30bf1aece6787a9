#include "kafka/client.h"

#include <fmt/format.h>

#include <array>
#include <string_view>
#include <tuple>

#include "common/error.h"
#include "common/strings/text.h"
#include "kafka/login.h"

namespace dipper::kafka {
namespace {

rd_kafka_resp_err_t use_tickets(rd_kafka_t* /*handle*/, rd_kafka_thread_type_t /*type*/, const char* /*name*/,
                                void* tickets) noexcept {
  static_cast<const net::KerberosLogin*>(tickets)->use_on_this_thread();
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/// librdkafka has no setting for a ticket cache, but GSSAPI keeps one for each thread.
rd_kafka_resp_err_t use_tickets_on_threads(rd_kafka_t* handle, const rd_kafka_conf_t* /*conf*/, void* tickets,
                                           char* /*reason*/, std::size_t /*reason_size*/) noexcept {
  return rd_kafka_interceptor_add_on_thread_start(handle, "tickets", use_tickets, tickets);
}

rd_kafka_resp_err_t count_reply(rd_kafka_t* /*handle*/, int /*socket*/, const char* /*broker*/, std::int32_t /*node*/,
                                std::int16_t api, std::int16_t /*version*/, std::int32_t /*id*/, std::size_t size,
                                std::int64_t /*time*/, rd_kafka_resp_err_t /*error*/, void* total) noexcept {
  constexpr std::int16_t kFetch = 1;
  if (api == kFetch) *static_cast<std::atomic<std::uint64_t>*>(total) += size;
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

rd_kafka_resp_err_t count_replies(rd_kafka_t* handle, const rd_kafka_conf_t* /*conf*/, void* total, char* /*reason*/,
                                  std::size_t /*reason_size*/) noexcept {
  return rd_kafka_interceptor_add_on_response_received(handle, "fetched", count_reply, total);
}

}  // namespace

Client::Client(rd_kafka_type_t type, const ClientConfig& config, std::shared_ptr<const Login> login,
               Properties settings, DeliveryCallback on_delivery)
    : login_(std::move(login)), brokers_(config.bootstrap_servers) {
  settings.merge(login_->librdkafka_settings());
  settings.insert({
      {"bootstrap.servers", config.bootstrap_servers},
      {"client.id", config.client_id},
      {"allow.auto.create.topics", "false"},
      {"enable.metrics.push", "false"},
      {"log_level", "0"},
      // A name such as localhost often has a first address that refuses, so the second try must come soon.
      {"reconnect.backoff.ms", "10"},
      {"reconnect.backoff.max.ms", "1000"},
      {"socket.connection.setup.timeout.ms", "3000"},
      {"socket.nagle.disable", "true"},
  });
  for (const auto& [key, value] : config.librdkafka) settings[key] = value;

  Handle<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  std::array<char, 512> reason{};
  const auto refused = [&] {
    return Error(ErrorCode::InvalidArgument, fmt::format("a Kafka client setting is invalid: {}", trim(reason.data())));
  };
  for (const auto& [key, value] : settings) {
    if (rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), reason.data(), reason.size()) != RD_KAFKA_CONF_OK) {
      throw refused();
    }
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), on_error);
  rd_kafka_conf_set_log_cb(conf.get(), nullptr);
  if (on_delivery != nullptr) rd_kafka_conf_set_dr_msg_cb(conf.get(), on_delivery);
  rd_kafka_conf_interceptor_add_on_new(conf.get(), "fetched", count_replies, &fetched_bytes_);
  if (login_->sasl() != nullptr && login_->sasl()->kerberos) {
    rd_kafka_conf_interceptor_add_on_new(conf.get(), "tickets", use_tickets_on_threads,
                                         const_cast<net::KerberosLogin*>(login_->sasl()->kerberos.get()));
  }
  if (login_->uses_aws()) {
    rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf.get(), renew_msk_token);
    rd_kafka_conf_enable_sasl_queue(conf.get(), 1);
  }
  handle_.reset(rd_kafka_new(type, conf.get(), reason.data(), reason.size()));
  if (!handle_) throw refused();
  std::ignore = conf.release();  // The handle owns it now.
  // An idle handle is not polled, and must still renew its token.
  if (login_->uses_aws()) rd_kafka_error_destroy(rd_kafka_sasl_background_callbacks_enable(get()));
}

void Client::renew_msk_token(rd_kafka_t* handle, const char* /*unused*/, void* client) noexcept {
  const auto& self = *static_cast<Client*>(client);
  std::array<char, 512> reason{};
  try {
    const net::aws::MskToken token = self.login_->msk_token(self.brokers_, self.closing_);
    const auto expiry = std::chrono::duration_cast<std::chrono::milliseconds>(token.expiry.time_since_epoch());
    if (rd_kafka_oauthbearer_set_token(handle, token.text.c_str(), expiry.count(), "aws", nullptr, 0, reason.data(),
                                       reason.size()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      rd_kafka_oauthbearer_set_token_failure(handle, reason.data());
    }
  } catch (const std::exception& failure) {
    rd_kafka_oauthbearer_set_token_failure(handle, failure.what());
  }
}

void Client::on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* client) noexcept {
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;  // A summary, which names no address.
  auto& self = *static_cast<Client*>(client);
  const std::string_view text = reason;
  const std::scoped_lock lock(self.mutex_);
  const int count = self.last_failure_ ? self.last_failure_->count + 1 : 1;
  self.last_failure_ = Failure{std::string(text.substr(0, text.find(" (after "))), Clock::now(), count,
                               code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL};
}

std::optional<Client::Failure> Client::last_failure() {
  rd_kafka_poll(get(), 0);
  const std::scoped_lock lock(mutex_);
  return last_failure_;
}

}  // namespace dipper::kafka
