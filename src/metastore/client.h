#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "common/cancellation.h"
#include "metastore/wire.h"
#include "net/address.h"

namespace dipper::metastore {

class Connection;

/// The most objects that one call carries.
inline constexpr std::size_t kBatch = 300;

template <typename Item>
std::vector<std::vector<Item>> batches_of(const std::vector<Item>& items) {
  std::vector<std::vector<Item>> batches((items.size() + kBatch - 1) / kBatch);
  for (std::size_t index = 0; index < items.size(); ++index) batches[index / kBatch].push_back(items[index]);
  return batches;
}

bool is_client_setting(std::string_view key);
/// Reads `hive.metastore.uris`. Throws InvalidArgument.
std::vector<net::Address> addresses_in(std::string_view uris);

/// The metastore answered, and refused the call.
class Refusal : public Error {
 public:
  Refusal(Thrown thrown, const std::string& message, Hint hint = {})
      : Error(ErrorCode::ServerRefused, message, std::move(hint)), thrown_(thrown) {}
  [[nodiscard]] Thrown thrown() const { return thrown_; }

 private:
  Thrown thrown_;
};

/// Calls whichever of the metastore's servers answers. The process keeps idle connections, and remembers that server.
/// Calls throw Refusal, ServerUnreachable, ServerRefused (for a failed login) or Cancelled. Thread-safe.
class Client {
 public:
  /// The cancellation must outlive the client. The constructor checks nothing and contacts no server.
  Client(Properties settings, const Cancellation& cancellation);

  [[nodiscard]] const Properties& settings() const { return settings_; }
  [[nodiscard]] const Cancellation& cancellation() const { return cancellation_; }
  /// The user as whom the client calls the metastore.
  [[nodiscard]] std::string user() const;

  /// Returns the reply. `subject` is for messages, as in ``the table `shop.orders` ``. A read-only method is retried
  /// when a connection fails. For any other method, ServerUnreachable means that the outcome is unknown.
  Record call(const std::string& method, const std::string& subject, const Record& arguments);
  /// As `call`, but returns nothing if the metastore throws `expected`.
  std::optional<Record> call_unless(Thrown expected, const std::string& method, const std::string& subject,
                                    const Record& arguments);

  /// The client capabilities that a request for tables declares.
  static Record capabilities();
  std::optional<Record> find_table(const std::string& database, const std::string& name);
  /// Fetches the named partitions that exist, in batches.
  Records partitions_named(const catalog::Table& table, const Names& names);

 private:
  std::unique_ptr<Connection> connect(const net::Address& address);

  Properties settings_;
  const Cancellation& cancellation_;
};

std::string subject_of(const catalog::Table& table);

}  // namespace dipper::metastore
