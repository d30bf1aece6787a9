#include "kafka/probe.h"

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <chrono>

#include "common/strings/text.h"
#include "kafka/handshake.h"

namespace dipper::kafka {
namespace {

class Probe {
 public:
  Probe(const net::Address& broker, const ClientConfig& config, const Login& login,
        const std::function<bool()>& is_needless)
      : broker_(broker), config_(config), login_(login), is_needless_(is_needless) {}

  void run() {
    try {
      log_in();
    } catch (const net::ConnectionError&) {
      check_plain_text();
    } catch (const net::SecurityError& failure) {
      if (failure.cause() == net::SecurityError::Cause::Tls) check_plain_text();
      throw login_.explain(failure, broker_.to_string());
    }
  }

 private:
  /// False if the step was given up.
  bool await(const Channel& channel, const std::function<bool()>& step) {
    for (; !step(); channel.wait(std::chrono::milliseconds(20))) {
      if (is_needless_() || std::chrono::steady_clock::now() > deadline_) return false;
    }
    return true;
  }

  void log_in() {
    Channel channel(broker_, config_, login_.tls());
    Handshake handshake(channel, login_, broker_);
    if (!await(channel, [&] { return handshake.advance(); }) || login_.sasl() != nullptr) return;
    // A port that wants a login answers a mechanism that it lacks with those that it has.
    channel.send(encode_sasl_handshake(channel.next_header(), "NONE"));
    if (!await(channel, [&] { return channel.receive(); })) return;
    const SaslHandshakeReply reply = parse_sasl_handshake(channel.reply().view(), channel.correlation_id());
    if (reply.error != RD_KAFKA_RESP_ERR_UNSUPPORTED_SASL_MECHANISM) return;
    throw Error(ErrorCode::BrokerRefused, fmt::format("Kafka at {} wants a SASL login", broker_.to_string()),
                Hint{fmt::format("set security.protocol to SASL_{}, and sasl.mechanism to one of {}",
                                 login_.security().protocol(), join(reply.mechanisms, ", "))});
  }

  /// Asks without TLS only for the versions, which gives nothing away.
  void check_plain_text() {
    if (login_.tls() == nullptr) return;
    try {
      Channel channel(broker_, config_, nullptr);
      channel.send(encode_api_versions(channel.next_header()));
      if (!await(channel, [&] { return channel.receive(); })) return;
      parse_api_versions(channel.reply().view(), channel.correlation_id());
    } catch (const std::runtime_error&) {
      return;
    }
    throw Error(ErrorCode::BrokerRefused, fmt::format("Kafka at {} does not speak TLS", broker_.to_string()),
                Hint{fmt::format("use its TLS port, or set security.protocol to {}",
                                 login_.sasl() != nullptr ? "SASL_PLAINTEXT" : "PLAINTEXT")});
  }

  const net::Address& broker_;
  const ClientConfig& config_;
  const Login& login_;
  const std::function<bool()>& is_needless_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + std::chrono::seconds(4);
};

}  // namespace

void probe(const net::Address& broker, const ClientConfig& config, const Login& login,
           const std::function<bool()>& is_needless) {
  try {
    Probe(broker, config, login, is_needless).run();
  } catch (const Error& error) {
    // The others mean that what answers there is no broker that the direct reader understands.
    if (error.code() == ErrorCode::BrokerRefused || error.code() == ErrorCode::ServerRefused) throw;
  }
}

}  // namespace dipper::kafka
