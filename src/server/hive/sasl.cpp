#include "server/hive/sasl.h"

#include <fmt/format.h>

#include "common/big_endian.h"
#include "common/strings/text.h"
#include "formats/bytes.h"
#include "net/thrift.h"
#include "server/log.h"

namespace dipper::server::hive {
namespace {

using Step = net::SaslStep;

void send_step(net::Peer& peer, Step step, const std::string& payload) { peer.write(net::sasl_message(step, payload)); }

/// Of up to 8 bytes.
std::size_t unsigned_number(const std::string& bytes) { return formats::signed_number('\0' + bytes); }

}  // namespace

void refuse_login(net::Peer& peer, const Error& reason) { send_step(peer, Step::Bad, full_text(reason)); }

SaslChannel::SaslChannel(net::Peer& peer, const security::Logins& logins, const net::KerberosService* keys,
                         Protection protection)
    : peer_(peer), protection_(protection) {
  const bool is_kerberos = keys != nullptr;
  try {
    const std::string mechanism = read_step();
    if (mechanism != (is_kerberos ? "GSSAPI" : "PLAIN")) {
      throw Error(ErrorCode::Denied, fmt::format("the server does not take the mechanism {}", excerpt(mechanism)),
                  Hint{is_kerberos ? "it needs Kerberos, and no delegation token; add principal= to a JDBC URL"
                                   : "it needs a user and a password; leave principal= out of a JDBC URL"});
    }
    is_kerberos ? log_in_by_kerberos(logins, *keys) : log_in_by_password(logins);
  } catch (const Error& error) {
    refuse_login(peer_, error);
    throw;
  }
  send_step(peer_, Step::Complete, "");
}

std::string SaslChannel::read_frame(std::size_t max_bytes) {
  const std::size_t size = unsigned_number(peer_.read(4));
  if (size <= max_bytes) return peer_.read(size);
  throw Error(ErrorCode::LimitExceeded, fmt::format("a frame of {} bytes is past the limit of {}", size, max_bytes));
}

std::string SaslChannel::read_step() {
  const auto step = static_cast<Step>(peer_.read(1)[0]);
  std::string payload = read_frame(kMaxLoginBytes);
  if (step == Step::Start || step == Step::Ok || step == Step::Complete) return payload;
  throw Error(ErrorCode::Denied, fmt::format("the client gave up the login: {}", excerpt(payload)));
}

/// The name to act for is passed over, as in Hive.
void SaslChannel::log_in_by_password(const security::Logins& logins) {
  const std::string message = read_step();
  const std::vector<std::string_view> parts = split(message, '\0');
  if (parts.size() != 3) throw Error(ErrorCode::Denied, "the PLAIN login is malformed");
  login_ = logins.by_password(std::string(parts[1]), std::string(parts[2]), peer_.address());
}

/// RFC 4752.
void SaslChannel::log_in_by_kerberos(const security::Logins& logins, const net::KerberosService& keys) {
  constexpr std::size_t kMaxWrappedBytes = 0xFFFFFF;
  net::KerberosAcceptor& acceptor = kerberos_.emplace(keys);
  while (acceptor.principal().empty()) {
    const std::string answer = acceptor.step(read_step());
    if (answer.empty()) continue;
    send_step(peer_, Step::Ok, answer);
    if (!acceptor.principal().empty()) read_step();
  }
  const auto layer = static_cast<char>(1 << static_cast<int>(protection_));
  const bool wraps = protection_ != Protection::None;
  send_step(peer_, Step::Ok, acceptor.wrap(layer + big_endian(wraps ? kMaxWrappedBytes : 0, 3), false));
  const std::string choice = acceptor.unwrap(read_step(), false);
  if (choice.size() < 4 || choice[0] != layer) {
    throw Error(ErrorCode::Denied, "the client chose another protection than the server",
                Hint{"see hive.server2.thrift.sasl.qop, or for the metastore hadoop.rpc.protection"});
  }
  if (wraps) {
    constexpr std::size_t kLeast = 1024;
    max_wrapped_bytes_ =
        acceptor.wrap_limit(std::max(unsigned_number(choice.substr(1, 3)), kLeast), protection_ == Protection::Privacy);
  }
  login_ = logins.by_principal(acceptor.principal());
}

std::size_t SaslChannel::read_some(std::span<char> into) {
  while (taken_ == frame_.size()) {
    frame_ = read_frame(kMaxMessageBytes);
    if (kerberos_ && protection_ != Protection::None) {
      frame_ = kerberos_->unwrap(frame_, protection_ == Protection::Privacy);
    }
    taken_ = 0;
  }
  const std::size_t size = frame_.copy(into.data(), into.size(), taken_);
  taken_ += size;
  return size;
}

void SaslChannel::write(std::string_view bytes) {
  if (!kerberos_ || protection_ == Protection::None) return peer_.write(big_endian(bytes.size(), 4).append(bytes));
  for (std::size_t at = 0; at < bytes.size(); at += max_wrapped_bytes_) {
    const std::string token = kerberos_->wrap(bytes.substr(at, max_wrapped_bytes_), protection_ == Protection::Privacy);
    peer_.write(big_endian(token.size(), 4) + token);
  }
}

}  // namespace dipper::server::hive
