#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace dipper {

enum class ErrorCode : std::uint8_t {
  // The statement or its settings are at fault.
  Syntax,
  UnknownName,
  UnknownTable,
  AlreadyExists,
  WrongType,
  InvalidArgument,
  Unsupported,
  LimitExceeded,
  Overflow,
  Cancelled,
  TimedOut,
  /// The user is not known, or may not do this.
  Denied,
  /// The server has no room for it now.
  Busy,
  // The data or an outside system is at fault.
  BadRecord,
  UnknownTopic,
  BrokerUnreachable,
  BrokerRefused,
  CorruptReply,
  OffsetsDeleted,
  /// A commit got no answer, so it may have happened.
  OutcomeUnknown,
  /// An HTTP server, such as a schema registry.
  ServerUnreachable,
  ServerRefused,
  Storage,
  /// Another writer came between. Nothing was changed, so the statement can run again.
  Conflict,
  // Dipper is at fault.
  Internal,
};

/// What the user can do next.
struct Hint {
  std::string text;
};

/// A byte offset into a statement's text. Positions never tell two trees apart, so all of them compare equal.
struct Position {
  std::size_t offset = 0;
  friend bool operator==(Position /*left*/, Position /*right*/) { return true; }
};

/// Every failure that Dipper reports. The message names the cause in the user's terms and holds no secret.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, Hint hint = {}, std::optional<Position> position = {})
      : std::runtime_error(message), code_(code), hint_(std::move(hint.text)), position_(position) {}
  Error(ErrorCode code, const std::string& message, Position position) : Error(code, message, Hint{}, position) {}

  [[nodiscard]] ErrorCode code() const { return code_; }
  [[nodiscard]] const std::string& hint() const { return hint_; }
  [[nodiscard]] std::optional<Position> position() const { return position_; }

  /// The same error, pointing at `position` unless it already points somewhere.
  [[nodiscard]] Error at(Position position) const { return {code_, what(), Hint{hint_}, position_.value_or(position)}; }

 private:
  ErrorCode code_;
  std::string hint_;
  std::optional<Position> position_;
};

}  // namespace dipper
