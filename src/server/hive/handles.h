#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "server/context.h"

namespace dipper::server::hive {

/// Who makes a call.
struct Caller {
  Origin origin;
  /// Empty under NOSASL, where only OpenSession has a name.
  std::string user;
  /// The `doAs` user of an HTTP request.
  std::string target;
  /// The id of the binary transport's connection, or 0.
  std::uint64_t connection = 0;
  /// The HTTP login, whose end closes its sessions. Null on the binary transport.
  std::shared_ptr<const security::Login> login;
};

/// The content of a handle: a look-up key and a secret.
struct Ticket {
  static Ticket random();

  std::string id;
  std::string secret;
};

/// An open session.
struct Client {
  const Ticket ticket;
  const Caller owner;
  const std::int32_t version;
  const std::unique_ptr<session::Session> session;
  std::atomic<std::chrono::steady_clock::time_point> used = std::chrono::steady_clock::now();
};

/// A job as its client sees it. The destructor closes the job, and waits for the job's thread.
struct Operation {
  Operation(std::shared_ptr<Client> of, std::shared_ptr<session::Job> running)
      : client(std::move(of)), job(std::move(running)) {}
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() { job->close(); }

  const Ticket ticket = Ticket::random();
  const std::shared_ptr<Client> client;
  const std::shared_ptr<session::Job> job;
  std::string statement;
  /// Whether column names are prefixed with their table's name.
  bool has_headings = false;
  std::atomic<std::int64_t> rows_sent = 0;
  std::atomic<std::size_t> log_lines_sent = 0;
  std::atomic<std::chrono::steady_clock::time_point> used = std::chrono::steady_clock::now();
  std::jthread thread;
};

/// The open sessions and operations. A look-up throws Denied unless the caller opened the handle. Thread-safe.
class Handles {
 public:
  explicit Handles(const Config& config) : config_(config) {}

  /// Throws Busy.
  void add(const std::shared_ptr<Client>& client);
  void add(const std::shared_ptr<Operation>& operation);

  std::shared_ptr<Client> client(const Ticket& ticket, const Caller& caller);
  std::shared_ptr<Operation> operation(const Ticket& ticket, const Caller& caller);

  /// The caller must hold a shared pointer to the operation or client being closed.
  void close(const Operation& operation);
  void close(const Client& client);
  void close_connection(std::uint64_t connection);
  /// Cancels the connection's jobs. Unlike closing, cancelling waits for no thread.
  void cancel_connection(std::uint64_t connection);
  /// Closes the sessions and operations that have been idle for too long, or whose login has ended.
  void enforce_timeouts();

 private:
  /// Closing may block, so these methods close outside the lock.
  void close_clients(const std::function<bool(const Client&)>& is_chosen);
  void close_operations(const std::function<bool(const Operation&)>& is_chosen);

  const Config& config_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Client>> clients_;
  std::map<std::string, std::shared_ptr<Operation>> operations_;
};

}  // namespace dipper::server::hive
