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

/// So many objects travel in one call.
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

/// A metastore has answered, and will not do it.
class Refusal : public Error {
 public:
  Refusal(Thrown thrown, const std::string& message, Hint hint = {})
      : Error(ErrorCode::ServerRefused, message, std::move(hint)), thrown_(thrown) {}
  [[nodiscard]] Thrown thrown() const { return thrown_; }

 private:
  Thrown thrown_;
};

/// Makes calls of whichever of the metastore's servers answers. The process keeps idle connections, and remembers that
/// server. Calls throw Refusal, ServerUnreachable, ServerRefused for a login, or Cancelled. Thread-safe.
class Client {
 public:
  /// The cancellation must outlive it. Nothing is checked or contacted yet.
  Client(Properties settings, const Cancellation& cancellation);

  [[nodiscard]] const Properties& settings() const { return settings_; }
  /// As whom it calls.
  [[nodiscard]] std::string user() const;

  /// Returns the reply. `subject` is such as ``the table `shop.orders` ``, for messages. A method that only reads is
  /// called again when a connection fails. After any other, ServerUnreachable leaves open whether it was done.
  Record call(const std::string& method, const std::string& subject, const Record& arguments);
  /// Empty for that one refusal.
  std::optional<Record> call_unless(Thrown expected, const std::string& method, const std::string& subject,
                                    const Record& arguments);

  /// What a request for tables declares.
  static Record capabilities();
  std::optional<Record> find_table(const std::string& database, const std::string& name);
  /// Those that exist, in batches.
  Records partitions_named(const catalog::Table& table, const Names& names);

 private:
  std::unique_ptr<Connection> connect(const net::Address& address);

  Properties settings_;
  const Cancellation& cancellation_;
};

std::string subject_of(const catalog::Table& table);

}  // namespace dipper::metastore
