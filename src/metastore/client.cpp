#include "metastore/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "metastore/connection.h"
#include "settings/files.h"
#include "storage/storage.h"

namespace dipper::metastore {
namespace {

using namespace std::chrono_literals;

constexpr const char* kSaslKey = "hive.metastore.sasl.enabled";
constexpr const char* kPrincipalKey = "hive.metastore.kerberos.principal";
constexpr std::chrono::milliseconds kGreetingTime = 10s;

/// The connections to one metastore that are not in use, and the server that answered last.
class Pool {
 public:
  static Pool& of(const Properties& settings) {
    static std::mutex mutex;
    static auto& pools = *new std::map<Properties, Pool>;
    Properties own = settings;
    std::erase_if(own,
                  [](const auto& entry) { return entry.first.starts_with("fs.") || entry.first.starts_with("dfs."); });
    const std::scoped_lock lock(mutex);
    return pools[own];
  }

  /// The connection may be null.
  std::pair<std::size_t, std::unique_ptr<Connection>> take() {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Connection> connection;
    if (!idle_.empty()) {
      connection = std::move(idle_.back());
      idle_.pop_back();
    }
    return {server_, std::move(connection)};
  }

  void keep(std::size_t server, std::unique_ptr<Connection> connection) {
    constexpr std::size_t kMostIdle = 8;
    const std::scoped_lock lock(mutex_);
    if (std::exchange(server_, server) != server) idle_.clear();
    if (idle_.size() < kMostIdle) idle_.push_back(std::move(connection));
  }

  /// The others are likely to have failed too.
  void forget() {
    const std::scoped_lock lock(mutex_);
    idle_.clear();
  }

 private:
  std::mutex mutex_;
  std::size_t server_ = 0;
  std::vector<std::unique_ptr<Connection>> idle_;
};

void refuse_other_transports(const Properties& settings) {
  for (const char* key : {"hive.metastore.use.SSL", "hive.metastore.thrift.framed.transport.enabled",
                          "hive.metastore.thrift.compact.protocol.enabled"}) {
    if (!boolean_property(settings, key, false)) continue;
    throw Error(ErrorCode::Unsupported, fmt::format("{} is not supported", key),
                Hint{"use a port of the metastore that speaks plain Thrift, or Kerberos"});
  }
}

/// Throws the reply's exception, if it has one.
void check_reply(const Connection::Reply& reply, const std::string& method, const std::string& whose) {
  constexpr std::size_t kMaxBytes = 500;
  constexpr std::int16_t kMostDeclared = 8;
  const auto refuse = [&](Thrown thrown, const Record& exception) {
    const std::string message = exception[at<std::string>(1)];
    throw Refusal(thrown, utf8::repair(fmt::format("{}: {}", whose, first_line(message).substr(0, kMaxBytes))));
  };
  if (reply.is_fault) refuse(Thrown::Other, reply.fields);
  std::vector<Thrown> declared = thrown_by(method);
  declared.resize(kMostDeclared);
  for (std::int16_t id = 1; id <= kMostDeclared; ++id) {
    if (reply.fields.has(id)) refuse(declared[id - 1], reply.fields[at<Record>(id)]);
  }
  // A missing result must not pass for an empty list.
  if (method.starts_with("get_") && !reply.fields.has(0)) refuse(Thrown::Other, Record::with(std::string("no result")));
}

}  // namespace

bool is_client_setting(std::string_view key) {
  return key.starts_with("dipper.metastore.") ||
         (key.starts_with("hive.metastore.") && key != settings::kMetastoreWarehouseDir.key);
}

std::vector<net::Address> addresses_in(std::string_view uris) {
  constexpr std::uint16_t kUsualPort = 9083;
  std::vector<net::Address> addresses;
  for (const std::string& uri : list_of(uris)) {
    const std::optional<net::Address> address = net::Address::parse(uri, kUsualPort);
    const bool is_thrift = uri.find("://") == std::string::npos || lower(uri).starts_with("thrift://");
    if (!address || !is_thrift || uri.find_first_of(" \t\r\n;@") != std::string::npos) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("{} cannot hold {}", settings::kMetastoreUris.key, excerpt(uri)),
                  Hint{"write thrift://host:9083, with commas between several"});
    }
    addresses.push_back(*address);
  }
  if (!addresses.empty() || trim(uris).empty()) return addresses;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} names no server", settings::kMetastoreUris.key),
              Hint{"write thrift://host:9083"});
}

std::string subject_of(const catalog::Table& table) {
  return fmt::format("the table `{}.{}`", table.database, table.name);
}

Client::Client(Properties settings, const Cancellation& cancellation)
    : settings_(std::move(settings)), cancellation_(cancellation) {}

std::string Client::user() const {
  if (!boolean_property(settings_, kSaslKey, false)) return text_setting(settings_, storage::kHdfsUser);
  const std::string& principal = net::own_login(settings_).principal();
  return principal.substr(0, principal.find_first_of("/@"));
}

std::unique_ptr<Connection> Client::connect(const net::Address& address) {
  refuse_other_transports(settings_);
  const Wait wait{
      std::min(kGreetingTime, duration_property(settings_, "hive.metastore.client.socket.timeout", 60s, 1s)),
      cancellation_};
  if (!boolean_property(settings_, kSaslKey, false)) {
    auto connection = std::make_unique<Connection>(address, std::nullopt, "", wait);
    connection->call("set_ugi", Record::with(user(), Names()), wait);
    return connection;
  }
  const std::vector<std::string> parts =
      list_of(filled(text_setting(settings_, kPrincipalKey, "hive/_HOST"), "@", "/"), '/');
  if (parts.size() < 2) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} must be such as hive/_HOST@REALM", kPrincipalKey));
  }
  const net::SaslIdentity identity{.mechanism = "GSSAPI",
                                   .service = parts[0],
                                   .kerberos = {std::shared_ptr<void>(), &net::own_login(settings_)},
                                   .can_protect = true};
  return std::make_unique<Connection>(address, identity, parts[1] == "_HOST" ? address.host : parts[1], wait);
}

Record Client::call(const std::string& method, const std::string& subject, const Record& arguments) {
  const std::vector<net::Address> servers = addresses_in(settings::kMetastoreUris.read(settings_));
  const Wait wait{duration_property(settings_, "hive.metastore.client.socket.timeout", 60s, 1s), cancellation_};
  const std::size_t attempts =
      servers.size() * integer_property(settings_, "hive.metastore.connect.retries", 3, 1, 1000);
  const auto pause = duration_property(settings_, "hive.metastore.client.connect.retry.delay", 500ms, 1s);
  Pool& pool = Pool::of(settings_);
  auto [server, connection] = pool.take();
  std::map<std::string, std::string> failures;
  for (std::size_t attempt = 0; attempt < attempts;) {
    const std::string name = fmt::format("the metastore at {}", servers[server].to_string());
    const bool was_idle = connection != nullptr;
    try {
      if (!was_idle) connection = connect(servers[server]);
      Connection::Reply reply = connection->call(method, arguments, wait);
      pool.keep(server, std::move(connection));
      check_reply(reply, method, fmt::format("{} refuses {} for {}", name, method, subject));
      return std::move(reply.fields);
    } catch (const net::SecurityError& failure) {
      throw Error(ErrorCode::ServerRefused, fmt::format("cannot log in to {}: {}", name, failure.what()),
                  Hint{fmt::format("check {} and {}", kSaslKey, kPrincipalKey)});
    } catch (const net::ConnectionError& failure) {
      failures[name] = failure.what();
    }
    pool.forget();
    if (std::exchange(connection, nullptr) && !method.starts_with("get_")) break;
    if (was_idle) continue;
    server = (server + 1) % servers.size();
    ++attempt;
    if (attempt % servers.size() == 0 && attempt < attempts) wait_out(pause, cancellation_);
  }
  std::vector<std::string> causes;
  for (const auto& [name, cause] : failures) causes.push_back(fmt::format("{} cannot be reached: {}", name, cause));
  throw Error(
      ErrorCode::ServerUnreachable, fmt::format("cannot ask for {}: {}", subject, join(causes, "; ")),
      Hint{fmt::format("check {}, and that {} is as the server has it", settings::kMetastoreUris.key, kSaslKey)});
}

std::optional<Record> Client::call_unless(Thrown expected, const std::string& method, const std::string& subject,
                                          const Record& arguments) {
  try {
    return call(method, subject, arguments);
  } catch (const Refusal& refusal) {
    if (refusal.thrown() != expected) throw;
    return std::nullopt;
  }
}

Record Client::capabilities() {
  // Without this one, asking for an insert-only table fails. Dipper only wants to list it, and refuse it by name.
  constexpr std::int32_t kInsertOnlyTables = 2;
  return Record::with(std::vector{kInsertOnlyTables});
}

std::optional<Record> Client::find_table(const std::string& database, const std::string& name) {
  const Record request = Record::with(database, name, capabilities());
  const std::optional<Record> reply = call_unless(
      Thrown::NoSuchObject, "get_table_req", subject_of({.database = database, .name = name}), Record::with(request));
  return reply ? std::optional((*reply)[kResult<Record>][at<Record>(1)]) : std::nullopt;
}

Records Client::partitions_named(const catalog::Table& table, const Names& names) {
  Records all;
  for (const Names& batch : batches_of(names)) {
    const Record arguments = Record::with(table.database, table.name, batch);
    std::ranges::move(call("get_partitions_by_names", subject_of(table), arguments)[kResult<Records>],
                      std::back_inserter(all));
  }
  return all;
}

}  // namespace dipper::metastore
