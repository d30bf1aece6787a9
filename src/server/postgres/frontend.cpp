#include "server/postgres/frontend.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/finally.h"
#include "common/strings/text.h"
#include "net/secrets.h"
#include "server/postgres/conversation.h"

namespace dipper::server::postgres {
namespace {

constexpr std::int32_t kCancelCode = 80877102;
constexpr std::int32_t kMajorVersion = 3;

enum Challenge : std::uint8_t { Accepted = 0, Password = 3, Kerberos = 7, KerberosAgain = 8 };

/// Adds each `-c name=value` or `--name=value`. A backslash keeps a space in a word.
void add_options(Properties& startup, std::string_view options) {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < options.size(); ++at) {
    if (is_space(options[at])) {
      words.emplace_back();
    } else {
      words.back() += options[options[at] == '\\' && at + 1 < options.size() ? ++at : at];
    }
  }
  for (std::string_view word : words) {
    if (word.starts_with("-c") || word.starts_with("--")) word.remove_prefix(2);
    const std::size_t equals = word.find('=');
    if (equals != std::string_view::npos) {
      startup[std::string(word.substr(0, equals))] = word.substr(equals + 1);
    } else if (!word.empty()) {
      throw Error(ErrorCode::InvalidArgument, "the connection's options are malformed",
                  Hint{"write each as -c NAME=VALUE"});
    }
  }
}

Properties startup_settings(Wire& wire, Message& message, std::int32_t version) {
  if (version >> 16 != kMajorVersion) {
    throw Error(ErrorCode::Unsupported, "the server speaks version 3 of PostgreSQL's protocol");
  }
  Properties startup;
  std::vector<std::string> extensions;
  for (std::string name; !(name = message.text()).empty();) {
    std::string value = message.text();
    if (name.starts_with("_pq_.")) {
      extensions.push_back(c_text(name));
    } else {
      startup[name] = std::move(value);
    }
  }
  if (version != kMajorVersion << 16 || !extensions.empty()) {
    wire.send('v', int32(kMajorVersion << 16) + int32(std::ssize(extensions)) + join(extensions, ""));
  }
  if (const auto options = startup.extract("options")) add_options(startup, options.mapped());
  return startup;
}

Message challenge(Wire& wire, Challenge kind, const std::string& token = {}) {
  wire.send('R', int32(kind) + token);
  wire.flush();
  Message answer = wire.receive(kMaxLoginBytes);
  return answer.type == 'p' ? answer : throw Error(ErrorCode::Denied, "the client did not log in");
}

std::shared_ptr<const security::Login> log_in(Wire& wire, const security::Logins& logins, const std::string& name,
                                              const std::string& address) {
  if (logins.is_open()) return logins.by_password(name, "", address);
  if (logins.kind() != security::Authentication::Kerberos) {
    return logins.by_password(name, challenge(wire, Password).text(), address);
  }
  net::KerberosAcceptor acceptor(*logins.service());
  std::string answer = acceptor.step(challenge(wire, Kerberos).rest());
  while (acceptor.principal().empty()) answer = acceptor.step(challenge(wire, KerberosAgain, answer).rest());
  if (!answer.empty()) wire.send('R', int32(KerberosAgain) + answer);
  return logins.by_principal(acceptor.principal());
}

std::string take_setting(Properties& startup, const char* name) {
  auto entry = startup.extract(name);
  return entry ? std::move(entry.mapped()) : "";
}

/// A client that names no database sends its user's name.
void choose_database(session::Session& session, const std::string& database, const std::string& user) {
  try {
    if (!database.empty()) session.use(database);
  } catch (const Error& error) {
    if (database != user || error.code() != ErrorCode::UnknownName) throw;
  }
}

}  // namespace

void Frontend::serve(net::Peer& peer, const Origin& origin) {
  Wire wire(peer);
  try {
    const std::optional<net::TlsContext>& tls = server_.config.tls;
    Message first = wire.receive_startup(tls ? &*tls : nullptr);
    const std::int32_t version = first.int32();
    // libpq may send this in plain text even for a connection with TLS.
    if (version == kCancelCode) return cancel(first.rest());
    if (tls && !peer.has_tls()) {
      throw Error(ErrorCode::Denied, "this port needs TLS", Hint{"connect with sslmode=verify-full"});
    }
    converse(peer, wire, origin, startup_settings(wire, first, version));
  } catch (const Error& error) {
    wire.send_fatal(error);
    throw;
  }
}

void Frontend::converse(net::Peer& peer, Wire& wire, const Origin& origin, Properties startup) {
  const security::Logins& logins = server_.config.logins;
  const std::string name = take_setting(startup, "user");
  const std::shared_ptr<const security::Login> login = log_in(wire, logins, name, origin.address);
  const std::stop_callback on_logins_end(login->ended(), [&] { peer.hang_up(); });
  std::string target = take_setting(startup, "hive.server2.proxy.user");
  // A ticket says who the client is, so another name is a request to act for that user.
  if (target.empty() && logins.kind() == security::Authentication::Kerberos) target = name;
  Notices notices;
  const auto session =
      server_.open_session(origin, login->user(), target, [&](const std::string& text) { notices.add(text); });
  wire.send('R', int32(Accepted));
  choose_database(*session, take_setting(startup, "database"), name);

  // Only pgJDBC spells this name so.
  Conversation conversation(wire, *session, notices, /*is_jdbc=*/startup.contains("TimeZone"));
  for (const auto& [key, value] : startup) conversation.parameters().set(key, value);
  const std::string key = net::random_bytes(8);
  const Finally forget([&] {
    const std::scoped_lock lock(mutex_);
    conversations_.erase(key);
  });
  {
    const std::scoped_lock lock(mutex_);
    conversations_[key] = &conversation;
  }
  wire.send('K', key);
  peer.set_patience(server_.config.idle_timeout);
  const std::stop_callback on_hang_up(peer.gone(), [&] { session->cancel(); });
  conversation.run(peer.gone());
}

void Frontend::cancel(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = conversations_.find(key); found != conversations_.end()) found->second->cancel();
}

}  // namespace dipper::server::postgres
