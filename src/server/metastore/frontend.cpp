#include "server/metastore/frontend.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "net/thrift.h"
#include "server/hive/sasl.h"
#include "server/log.h"
#include "server/metastore/locks.h"
#include "server/metastore/methods.h"

namespace dipper::server::metastore {
namespace {

using namespace dipper::metastore;

/// A reply with the exception that the method declares for such a failure.
Record failure_reply(const std::string& method, const Error& error) {
  const std::vector<Thrown> declared = thrown_by(method);
  Thrown thrown = Thrown::Other;
  if (error.code() == ErrorCode::UnknownTable || error.code() == ErrorCode::UnknownName) thrown = Thrown::NoSuchObject;
  if (error.code() == ErrorCode::AlreadyExists) thrown = Thrown::AlreadyExists;
  if (error.code() == ErrorCode::InvalidArgument) thrown = Thrown::InvalidOperation;
  auto place = std::ranges::find(declared, thrown);
  if (place == declared.end()) place = std::ranges::find(declared, Thrown::Other);
  return Record().set(at<Record>(static_cast<std::int16_t>(place - declared.begin() + 1)),
                      Record::with(utf8::repair(full_text(error))));
}

/// One client's calls. Without a login, the name that it gives serves only the log.
class Caller {
 public:
  Caller(const ServerContext& server, const Origin& origin, std::string user)
      : server_(server),
        origin_(origin),
        has_login_(!user.empty()),
        user_(has_login_ ? std::move(user) : "anonymous") {}

  std::string answer(const net::MessageHead& head, const Record& arguments) {
    constexpr std::size_t kMaxNameCharacters = 64;
    Method method = locks_.find_method(head.method);
    if (method == nullptr) method = find_method(head.method);
    if (method == nullptr) {
      log(Level::Warning, "unknown call",
          {{"door", origin_.frontend}, {"address", origin_.address}, {"method", excerpt(head.method)}});
      return net::exception_message(head, net::Fault::UnknownMethod,
                                    fmt::format("Invalid method name: {}", excerpt(head.method)));
    }
    if (const std::string name = arguments[at<std::string>(1)];
        head.method == "set_ugi" && !has_login_ && !name.empty()) {
      user_ = utf8::prefix(utf8::repair(name), kMaxNameCharacters);
      session_.reset();
    }
    Record reply;
    try {
      if (!session_) session_ = server_.open_session(origin_, user_, "");
      const auto work = [&](session::MetastoreHandler& handler) { reply = method(handler, arguments); };
      session_->attend(head.method, /*only_reads=*/!changes_something(head.method), work);
    } catch (const std::exception& failure) {
      reply = failure_reply(head.method, session::as_error(failure));
    }
    return net::whole_message({head.method, head.sequence, net::MessageKind::Reply}, reply);
  }

 private:
  const ServerContext& server_;
  const Origin& origin_;
  bool has_login_;
  std::string user_;
  std::unique_ptr<session::Session> session_;
  ConnectionLocks locks_;
};

}  // namespace

void serve(const ServerContext& server, net::Peer& peer, const Origin& origin) {
  std::optional<hive::SaslChannel> sasl;
  if (const net::KerberosService* keys = server.config.logins.metastore_service()) {
    sasl.emplace(peer, server.config.logins, keys, server.config.metastore_protection);
  }
  const auto read = [&](std::span<char> into) { return sasl ? sasl->read_some(into) : peer.read_some(into); };
  const auto write = [&](const std::string& bytes) { sasl ? sasl->write(bytes) : peer.write(bytes); };
  Caller caller(server, origin, sasl ? sasl->login().user() : "");
  peer.set_patience(server.config.idle_timeout);
  while (true) {
    net::MessageHead head;
    try {
      constexpr std::int32_t kMaxItems = 100'000;
      net::IncomingMessage call(read, kMaxMessageBytes, kMaxItems);
      head = call.head();
      Record arguments;
      call.read_whole(arguments);
      // A client's last call is `shutdown`, which means only itself.
      if (head.kind != net::MessageKind::OneWay && head.method != "shutdown") write(caller.answer(head, arguments));
    } catch (const Error& error) {
      write(net::exception_message(head, net::Fault::Protocol, full_text(error)));
      throw;
    }
  }
}

}  // namespace dipper::server::metastore
