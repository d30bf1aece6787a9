#include "kafka/handshake.h"

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <utility>

#include "common/strings/text.h"

namespace dipper::kafka {

Handshake::Handshake(Channel& channel, const Login& login, net::Address address)
    : channel_(channel), login_(login), address_(std::move(address)) {
  channel_.send(encode_api_versions(channel_.next_header()));
}

bool Handshake::advance() {
  while (awaiting_ != Awaiting::Nothing && channel_.receive()) {
    const Awaiting arrived = std::exchange(awaiting_, Awaiting::Nothing);
    if (arrived == Awaiting::Versions) {
      versions_ = parse_api_versions(channel_.reply().view(), channel_.correlation_id());
      if (login_.sasl() != nullptr) offer_mechanism();
    } else if (arrived == Awaiting::Mechanism) {
      check_mechanism();
    } else {
      answer_challenge();
    }
  }
  return awaiting_ == Awaiting::Nothing;
}

bool Handshake::renew_if_due() {
  if (std::chrono::steady_clock::now() < renewal_) return false;
  offer_mechanism();
  return true;
}

void Handshake::offer_mechanism() {
  authenticate_version_ = negotiate_authenticate_version(versions_);
  began_ = std::chrono::steady_clock::now();
  channel_.send(encode_sasl_handshake(channel_.next_header(), login_.sasl()->mechanism));
  awaiting_ = Awaiting::Mechanism;
}

void Handshake::check_mechanism() {
  const SaslHandshakeReply reply = parse_sasl_handshake(channel_.reply().view(), channel_.correlation_id());
  const std::string opening = "cannot log in to Kafka at " + address_.to_string();
  if (reply.error == RD_KAFKA_RESP_ERR_UNSUPPORTED_SASL_MECHANISM) {
    throw Error(ErrorCode::BrokerRefused, fmt::format("{}: it does not offer {}", opening, login_.sasl()->mechanism),
                Hint{"set sasl.mechanism to one that it does: " + join(reply.mechanisms, ", ")});
  }
  const bool is_renewal = renewal_ != std::chrono::steady_clock::time_point::max();
  if (reply.error != 0 && is_renewal) throw net::ConnectionError("the broker refused to renew the session");
  if (reply.error != 0) {
    throw Error(ErrorCode::BrokerRefused, opening + ": that port takes no SASL login",
                Hint{fmt::format("set security.protocol to {}, or use another port",
                                 login_.tls() != nullptr ? "SSL" : "PLAINTEXT")});
  }
  if (login_.uses_aws()) {
    // RFC 7628 gives this form.
    send_token(
        fmt::format("n,,\001auth=Bearer {}\001\001", login_.msk_token(address_.to_string(), Cancellation()).text));
  } else if (!login_.uses_oauth()) {
    send_token(sasl_.emplace(*login_.sasl(), address_.host).start());
  }
}

void Handshake::answer_challenge() {
  const SaslChallenge reply =
      parse_sasl_authenticate(channel_.reply().view(), channel_.correlation_id(), authenticate_version_);
  // OAUTHBEARER's only challenge is a refusal.
  if (login_.uses_aws() && (reply.error != 0 || !reply.bytes.empty())) {
    throw net::SecurityError(net::SecurityError::Cause::Sasl,
                             fmt::format("it refused the AWS identity: {}{}", reply.reason, reply.bytes));
  }
  if (reply.error != 0) {
    throw net::SecurityError(net::SecurityError::Cause::Sasl,
                             fmt::format("it refused the {} login of {}: {}", login_.sasl()->mechanism,
                                         excerpt(login_.sasl()->user), reply.reason));
  }
  if (const auto token = sasl_ ? sasl_->step(reply.bytes) : std::nullopt) return send_token(*token);
  constexpr std::int64_t kLongestSessionMs = std::int64_t{1} << 40;
  const std::chrono::milliseconds life(std::min(reply.session_ms, kLongestSessionMs));
  renewal_ = life.count() > 0 ? began_ + life * 4 / 5 : std::chrono::steady_clock::time_point::max();
}

void Handshake::send_token(const std::string& token) {
  channel_.send(encode_sasl_authenticate(channel_.next_header(), authenticate_version_, token));
  awaiting_ = Awaiting::Challenge;
}

}  // namespace dipper::kafka
