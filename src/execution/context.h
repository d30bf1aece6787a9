#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "common/cancellation.h"
#include "execution/instance.h"
#include "execution/session_state.h"

namespace dipper::execution {

/// The user whose rights apply. The fields are those of `security::Authorizer::Person`.
struct Identity {
  /// Empty for the home folder's owner.
  std::string user;
  std::string role;
  bool skips_grants = false;

  auto operator<=>(const Identity&) const = default;
};

/// Who runs one statement, and with which settings. The statement has its own copy of the session's configuration, so
/// a session can have several statements under way.
struct Context : SessionConfig {
  explicit Context(std::shared_ptr<SessionState> of);

  /// Fixes the statement's current time and dialect.
  void fix_dialect();
  /// Takes on the rights of a pipe's owner. Null restores the rights of the session's user.
  void act_for(const catalog::Pipe* pipe);
  /// Whether the user came through a server, and so may be subject to masks and grants.
  [[nodiscard]] bool is_at_server() const { return !identity.user.empty() && instance.access_control() != nullptr; }
  [[nodiscard]] bool checks_grants() const { return is_at_server() && !identity.skips_grants; }
  /// The owner of what the statement creates. Empty unless grants are checked.
  [[nodiscard]] std::string owner() const { return checks_grants() ? identity.user : ""; }
  /// A sink that passes each text on only once in the session.
  [[nodiscard]] NoticeSink notice_once() const;

  std::shared_ptr<SessionState> session;
  Instance& instance;
  Identity identity;
  engine::Dialect dialect;
  Cancellation cancellation;

  // The statement's job sets the next four members.
  std::string job_id;
  /// The statement's text, with secrets hidden.
  std::string statement;
  NoticeSink notice;
  /// Waits for a slot in the query queue, if reading this many rows makes the statement large.
  std::function<void(std::uint64_t rows)> acquire_slot;

  // The client's request sets these flags.
  bool is_read_only = false;
  bool has_untyped_strings = false;

  /// Whether the rows of the statement's queries go to a table or a file, where a column that is left out is lost.
  bool keeps_rows = false;
};

}  // namespace dipper::execution
