#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "kafka/channel.h"
#include "kafka/login.h"
#include "net/sasl.h"

namespace dipper::kafka {

/// Opens a channel: asks which versions the broker speaks, and logs in with SASL. With OIDC's tokens it goes only as
/// far as the mechanism. Throws what the channel and the SASL client do, CorruptReply, BrokerRefused or Unsupported.
class Handshake {
 public:
  /// Sends the first request. The channel and the login must outlive it.
  Handshake(Channel& channel, const Login& login, net::Address address);

  /// Goes as far as the replies that have come allow. True once the channel is free for other requests.
  bool advance();
  /// Begins to log in again, and returns true, if the broker will soon end the session. The channel must be free.
  bool renew_if_due();
  /// Once `advance` has been true.
  [[nodiscard]] const ApiVersions& versions() const { return versions_; }

 private:
  enum class Awaiting : std::uint8_t { Versions, Mechanism, Challenge, Nothing };

  void offer_mechanism();
  void check_mechanism();
  void answer_challenge();
  void send_token(const std::string& token);

  Channel& channel_;
  const Login& login_;
  net::Address address_;
  Awaiting awaiting_ = Awaiting::Versions;
  ApiVersions versions_;
  std::int16_t authenticate_version_ = 0;
  std::optional<net::SaslClient> sasl_;
  std::chrono::steady_clock::time_point began_;
  std::chrono::steady_clock::time_point renewal_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace dipper::kafka
