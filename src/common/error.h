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
  OutOfMemory,
  Overflow,
  Cancelled,
  TimedOut,
  /// The user is not known, or may not do this.
  Denied,
  // The data, an outside system or the moment is at fault.
  /// The server has no capacity for the request now.
  Busy,
  BadRecord,
  UnknownTopic,
  BrokerUnreachable,
  BrokerRefused,
  CorruptReply,
  OffsetsDeleted,
  /// A commit got no answer, so the commit may have succeeded.
  OutcomeUnknown,
  /// An HTTP server, such as a schema registry, cannot be reached.
  ServerUnreachable,
  ServerRefused,
  Storage,
  /// Another writer interfered. Nothing was changed, so the statement can run again.
  Conflict,
  // Dipper is at fault.
  Internal,
};

/// What the user can do next.
struct Hint {
  std::string text;
};

/// A byte offset into a statement's text. All positions compare equal, so that comparing two trees ignores them.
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
  /// Whether the code blames the statement or its settings.
  [[nodiscard]] bool is_statements_fault() const { return code_ < ErrorCode::Busy; }
  [[nodiscard]] const std::string& hint() const { return hint_; }
  [[nodiscard]] std::optional<Position> position() const { return position_; }

  /// The same error, pointing at `position` unless it already points somewhere.
  [[nodiscard]] Error at(Position position) const { return {code_, what(), Hint{hint_}, position_.value_or(position)}; }
  /// Both drop the position, for an error in text other than the statement's. `within` puts `context: ` in front.
  [[nodiscard]] Error unplaced() const { return {code_, what(), Hint{hint_}}; }
  [[nodiscard]] Error within(const std::string& context) const { return {code_, context + ": " + what(), Hint{hint_}}; }

  /// The message and the hint joined, for outputs that have only one field.
  [[nodiscard]] std::string full_text() const { return hint_.empty() ? what() : what() + ("; " + hint_); }

 private:
  ErrorCode code_;
  std::string hint_;
  std::optional<Position> position_;
};

}  // namespace dipper
