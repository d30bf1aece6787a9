#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/postgres/statements.h"
#include "server/postgres/wire.h"

namespace dipper::server::postgres {

/// A queue of notices from any thread to the connection's thread.
class Notices {
 public:
  void add(const std::string& text);
  void send(Wire& wire);

 private:
  std::mutex mutex_;
  std::vector<std::string> texts_;
};

/// Serves the simple and extended queries of a logged-in client. The constructor's arguments must outlive the
/// conversation. Only `cancel` may be called from another thread.
class Conversation {
 public:
  Conversation(Wire& wire, session::Session& session, Notices& notices, bool is_jdbc)
      : wire_(wire), session_(session), notices_(notices), statements_(session), is_jdbc_(is_jdbc) {}

  Parameters& parameters() { return statements_.parameters(); }
  /// Returns when the client says goodbye. Throws CorruptReply, or as the wire does.
  void run(const std::stop_token& gone);
  /// Does nothing between statements.
  void cancel();

 private:
  enum class Description : std::uint8_t { None, OfRows, Always };

  struct Prepared {
    std::string text;
    std::vector<std::int32_t> types;
    /// Whether the client was told that the statement gives no rows.
    bool seems_rowless = false;
  };

  struct Portal {
    Portal() = default;
    Portal(const Portal&) = delete;
    Portal& operator=(const Portal&) = delete;
    ~Portal();

    [[nodiscard]] bool is_binary(std::size_t column) const;

    Prepared statement;
    std::vector<hiveql::Parameter> values;
    std::vector<std::uint16_t> formats;
    std::optional<Begun> begun;
  };

  void answer(Message& message);
  void query(const std::string& script);
  void parse(Message& message);
  void bind(Message& message);
  void describe_statement(const std::string& name);
  void close(Message& message);
  void execute(Portal& portal, std::int64_t max_rows, Description description);
  std::uint64_t send_rows(const Portal& portal, session::Job& job, std::uint64_t most);
  void send_description(const std::vector<Field>& columns, const Portal& portal);
  void send_ready();
  void check_room(std::size_t bytes) const;

  Wire& wire_;
  session::Session& session_;
  Notices& notices_;
  Statements statements_;
  bool is_jdbc_;
  std::atomic<bool> is_busy_ = false;

  std::map<std::string, Prepared> prepared_;
  std::map<std::string, Portal> portals_;
  /// A portal whose Describe waits for the next message. If that message runs the portal, the result gives the columns.
  std::optional<std::string> to_describe_;
  /// The text that an error's position refers to.
  std::string current_text_;
};

}  // namespace dipper::server::postgres
