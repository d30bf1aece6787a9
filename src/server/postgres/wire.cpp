#include "server/postgres/wire.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/strings/utf8.h"
#include "formats/bytes.h"
#include "server/config.h"

namespace dipper::server::postgres {
namespace {

Error malformed(const std::string& why) { return {ErrorCode::CorruptReply, "a message is malformed: " + why}; }

std::string_view sql_state(ErrorCode code) {
  switch (code) {
    case ErrorCode::Syntax:
      return "42601";
    case ErrorCode::UnknownName:
      return "42704";
    case ErrorCode::UnknownTable:
    case ErrorCode::UnknownTopic:
      return "42P01";
    case ErrorCode::AlreadyExists:
      return "42710";
    case ErrorCode::WrongType:
      return "42804";
    case ErrorCode::InvalidArgument:
      return "22023";
    case ErrorCode::Unsupported:
      return "0A000";
    case ErrorCode::LimitExceeded:
    case ErrorCode::OutOfMemory:
      return "54000";
    case ErrorCode::Overflow:
      return "22003";
    case ErrorCode::Cancelled:
    case ErrorCode::TimedOut:
      return "57014";
    case ErrorCode::Denied:
      return "42501";
    case ErrorCode::Busy:
      return "53000";
    case ErrorCode::BadRecord:
      return "22000";
    case ErrorCode::OutcomeUnknown:
      return "40003";
    case ErrorCode::Conflict:
      return "40001";
    case ErrorCode::Internal:
      return "XX000";
    default:
      return "58000";
  }
}

/// Outside a statement, the same causes are the connection's.
std::string_view fatal_state(ErrorCode code) {
  switch (code) {
    case ErrorCode::Denied:
      return "28000";
    case ErrorCode::Busy:
      return "53300";
    case ErrorCode::UnknownName:
      return "3D000";
    case ErrorCode::CorruptReply:
      return "08P01";
    default:
      return sql_state(code);
  }
}

std::string report(std::string_view severity, std::string_view state, std::string_view text, std::string_view hint) {
  return fmt::format("S{0}V{0}C{1}M{2}{3}", c_text(severity), c_text(state), c_text(text),
                     hint.empty() ? "" : "H" + c_text(hint));
}

}  // namespace

std::string c_text(std::string_view text) {
  std::string result = utf8::repair(text);
  std::ranges::replace(result, '\0', ' ');
  return result + '\0';
}

std::string_view Message::bytes(std::size_t size) {
  if (size > rest().size()) throw malformed("it ends early");
  return std::string_view(body_).substr(std::exchange(at_, at_ + size), size);
}

std::int32_t Message::int32() { return static_cast<std::int32_t>(formats::signed_number(bytes(4))); }

std::uint16_t Message::uint16() { return static_cast<std::uint16_t>(formats::signed_number(bytes(2))); }

std::string Message::text() {
  std::string result(bytes(rest().find('\0')));
  bytes(1);
  return result;
}

std::string Wire::receive_body(std::size_t max_bytes) {
  const Int128 size = formats::signed_number(peer_.read(4)) - 4;
  if (size < 0 || std::cmp_greater(size, max_bytes)) {
    throw malformed(fmt::format("it has no length, or one past {} KiB", max_bytes >> 10));
  }
  return peer_.read(static_cast<std::size_t>(size));
}

Message Wire::receive_startup(const net::TlsContext* tls) {
  constexpr std::int32_t kAsksForTls = 80877103;
  constexpr std::int32_t kAsksForGss = 80877104;
  for (int round = 0; round < 3; ++round) {
    std::string body = receive_body(kMaxLoginBytes);
    if (body != postgres::int32(kAsksForTls) && body != postgres::int32(kAsksForGss)) return {0, std::move(body)};
    const bool starts_tls = tls != nullptr && !peer_.has_tls() && body == postgres::int32(kAsksForTls);
    peer_.write(starts_tls ? "S" : "N");
    if (starts_tls) peer_.start_tls(*tls);
  }
  throw malformed("it asks for encryption again");
}

Message Wire::receive(std::size_t max_bytes) {
  const char type = peer_.read(1)[0];
  return {type, receive_body(max_bytes)};
}

void Wire::send(char type, std::string_view body) {
  queue_.append(1, type).append(int32(std::ssize(body) + 4)).append(body);
}

void Wire::send_error(const Error& error, std::string_view statement) {
  std::string fields = report("ERROR", sql_state(error.code()), error.what(), error.hint());
  if (const std::optional<Position> position = error.position(); position && !statement.empty()) {
    fields += "P" + c_text(std::to_string(utf8::length(statement.substr(0, position->offset)) + 1));
  }
  send('E', fields + '\0');
}

void Wire::send_notice(const std::string& text) { send('N', report("NOTICE", "01000", text, "") + '\0'); }

void Wire::flush() { peer_.write(std::exchange(queue_, {})); }

void Wire::send_fatal(const Error& error) {
  send('E', report("FATAL", fatal_state(error.code()), error.what(), error.hint()) + '\0');
  flush();
}

}  // namespace dipper::server::postgres
