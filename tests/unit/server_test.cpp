// The server's doors, fed damaged conversations, and the rules that turn principals into users.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <thread>

#include "common/big_endian.h"
#include "security/name_rules.h"
#include "server/hive/frontend.h"
#include "server/postgres/frontend.h"
#include "server/postgres/wire.h"
#include "server/web/frontend.h"
#include "support.h"

namespace dipper::server {
namespace {

using namespace std::string_literals;
using postgres::c_text;
using postgres::int16;
using postgres::int32;

/// A client's messages. A later one may need the bytes that the server has sent so far.
using Script = std::vector<std::function<std::string(const std::string& heard)>>;

Script::value_type saying(const std::string& bytes) {
  return [bytes](const std::string& /*heard*/) { return bytes; };
}

std::string sized(const std::string& bytes) { return int32(std::ssize(bytes)) + bytes; }

std::string thrift_text(int field, const std::string& text) { return "\x0B" + int16(field) + sized(text); }
std::string thrift_int(int field, int number) { return "\x08" + int16(field) + int32(number); }
std::string thrift_long(int field, int number) { return "\x0A" + int16(field) + big_endian(number, 8); }
std::string thrift_struct(int field, const std::string& fields) { return "\x0C" + int16(field) + fields + '\0'; }

std::string thrift_call(const std::string& method, const std::string& fields) {
  return "\x80\x01\x00\x01"s + sized(method) + int32(1) + thrift_struct(1, fields) + '\0';
}

/// The identifier in the first or the last handle that the server has sent.
std::string identifier_in(const std::string& heard, bool is_last) {
  const std::string start = "\x0C" + int16(1) + "\x0B" + int16(1) + int32(16);
  const std::size_t at = is_last ? heard.rfind(start) : heard.find(start);
  return at == std::string::npos ? "" : heard.substr(at, 50);
}

/// Each call is wrapped by `carry`.
Script hive_calls(const std::function<std::string(const std::string&)>& carry) {
  const auto on_session = [carry](const std::string& method, const std::string& fields) {
    return [=](const std::string& heard) {
      return carry(thrift_call(method, thrift_struct(1, identifier_in(heard, false)) + fields));
    };
  };
  const auto on_operation = [carry](const std::string& method, const std::string& fields = "") {
    return [=](const std::string& heard) {
      const std::string handle = identifier_in(heard, true) + thrift_int(2, 0) + "\x02" + int16(3) + "\x01";
      return carry(thrift_call(method, thrift_struct(1, handle) + fields));
    };
  };
  const std::string settings = "\x0D" + int16(4) + "\x0B\x0B" + int32(1) + sized("set:hivevar:n") + sized("7");
  return {saying(carry(thrift_call("OpenSession", thrift_int(1, 9) + thrift_text(2, "ann") + settings))),
          on_session("GetInfo", thrift_int(2, 17)),
          on_session("GetTables", thrift_text(3, "def%") + thrift_text(4, "\\_%")),
          on_session("ExecuteStatement", thrift_text(2, "SELECT concat('ans', 'wer'), array(${n}), 1.5")),
          on_operation("GetOperationStatus", "\x02" + int16(2) + "\x01"),
          on_operation("GetResultSetMetadata"),
          on_operation("FetchResults", thrift_int(2, 0) + thrift_long(3, 100)),
          on_operation("CloseOperation"),
          on_session("CloseSession", "")};
}

std::string pg_message(char type, const std::string& body) { return type + int32(std::ssize(body) + 4) + body; }

Script postgres_messages() {
  const std::string startup = int32(3 << 16) + c_text("user") + c_text("ann") + c_text("options") +
                              c_text("-c TimeZone=Asia/Tokyo") + c_text("");
  const std::string types = int16(5) + int32(1700) + int32(1114) + int32(1082) + int32(17) + int32(0);
  const std::string values = int16(5) + sized(int16(2) + int16(0) + int16(0) + int16(2) + int16(12) + int16(3400)) +
                             sized(big_endian(86'400'000'000, 8)) + sized(int32(366)) + sized("\xFF") + sized("ans");
  const std::string sync = pg_message('S', "");
  return {saying(int32(std::ssize(startup) + 4) + startup),
          saying(pg_message('Q', c_text(R"(BEGIN; SET DateStyle = 'ISO'; SELECT E'\x41\u00e9' "a;b")"))),
          saying(pg_message('P', c_text("s") + c_text("SELECT $1, $2, $3, $4, concat($5, 'wer')") + types) +
                 pg_message('D', "S" + c_text("s")) + sync),
          saying(pg_message('B', c_text("p") + c_text("s") + int16(1) + int16(1) + values + int16(1) + int16(1)) +
                 pg_message('D', "P" + c_text("p")) + pg_message('E', c_text("p") + int32(1)) + sync),
          saying(pg_message('C', "S" + c_text("s")) + pg_message('X', ""))};
}

class FrontendTest : public testing::Test {
 protected:
  using Serve = std::function<void(net::Peer&, const Origin&)>;

  void TearDown() override { std::filesystem::remove_all(home_); }

  /// Returns what the server said. The message at `damaged` goes through `damage`, and the rest follow it unheard.
  static std::string converse(const Serve& serve, const Script& script, std::size_t damaged = SIZE_MAX,
                              const std::function<std::string(std::string)>& damage = {}) {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    const Descriptor client(ends[0]);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);  // NOLINT(cppcoreguidelines-pro-type-vararg)
    const std::jthread server([&] {
      net::Peer peer(Descriptor{ends[1]}, "127.0.0.1");
      try {
        serve(peer, {"test", peer.address(), /*is_servers_account=*/true});
      } catch (const net::ConnectionError&) {  // NOLINT(bugprone-empty-catch): the client has left.
      } catch (const Error& error) {
        EXPECT_NE(error.code(), ErrorCode::Internal) << error.what();
      }
    });
    std::string heard;
    const auto hear = [&] {
      std::vector<char> room(std::size_t{1} << 16);
      const ssize_t size = recv(client.get(), room.data(), room.size(), 0);
      heard.append(room.data(), std::max<ssize_t>(size, 0));
      return size > 0;
    };
    for (std::size_t index = 0; index < script.size(); ++index) {
      const std::string bytes = index == damaged ? damage(script[index](heard)) : script[index](heard);
      send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (index < damaged) hear();
    }
    shutdown(client.get(), SHUT_WR);
    while (hear()) {
    }
    return heard;
  }

  static void expect_to_survive(const Serve& serve, const Script& script) {
    std::vector<std::string> corpus;
    for (const auto& message : script) corpus.push_back(message(""));
    test::Mutator mutator(corpus);
    for (int round = 0; round < 400; ++round) {
      const std::string heard = converse(serve, script, mutator.below(script.size()),
                                         [&](std::string bytes) { return mutator.mutate(std::move(bytes)); });
      EXPECT_EQ(heard.find("please report"), std::string::npos) << heard;
    }
    EXPECT_NE(converse(serve, script).find("answer"), std::string::npos);
  }

  std::filesystem::path home_ = std::filesystem::temp_directory_path() / fmt::format("dipper-doors-{}", getpid());
  NoticeSink ignore_ = [](const std::string& /*text*/) {};
  session::Service service_{{.home = home_, .threads = 1}, ignore_};
  Metrics metrics_;
  Config config_{execution::server_settings({}), ignore_};
  ServerContext server_{config_, service_, metrics_};
};

TEST_F(FrontendTest, ThriftWithSaslSurvivesDamage) {
  hive::Frontend frontend(server_);
  Script script = hive_calls(sized);
  script.insert(script.begin(), saying("\x01" + sized("PLAIN") + "\x02" + sized("\0ann\0secret"s)));
  expect_to_survive(std::bind_front(&hive::Frontend::serve_binary, &frontend), script);
}

TEST_F(FrontendTest, BareThriftSurvivesDamage) {
  const Config config(execution::server_settings({{"hive.server2.authentication", "NOSASL"}}), ignore_);
  const ServerContext server{config, service_, metrics_};
  hive::Frontend frontend(server);
  expect_to_survive(std::bind_front(&hive::Frontend::serve_binary, &frontend), hive_calls(std::identity()));
}

TEST_F(FrontendTest, HttpSurvivesDamage) {
  hive::Frontend frontend(server_);
  const auto posted = [](const std::string& call) {
    return fmt::format(
        "POST /cliservice?doAs=bea HTTP/1.1\r\nAuthorization: Basic YW5uOng=\r\nCookie: hive.server2.auth=YW5u.9.eA\r\n"
        "Content-Type: application/x-thrift\r\nContent-Length: {}\r\n\r\n{}",
        call.size(), call);
  };
  expect_to_survive(std::bind_front(&hive::Frontend::serve_http, &frontend), hive_calls(posted));
}

TEST_F(FrontendTest, WebSurvivesDamage) {
  web::Frontend frontend(server_);
  const auto posted = [](std::string_view route, std::string_view type, std::string_view body) {
    return saying(
        fmt::format("POST /api/v1/{} HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n"
                    "Content-Type: {}\r\nContent-Length: {}\r\n\r\n{}",
                    route, type, body.size(), body));
  };
  expect_to_survive(std::bind_front(&web::Frontend::serve, &frontend),
                    {posted("complete?session=a", "application/json", R"({"before":"SELECT co","after":" FROM t"})"),
                     posted("query?format=csv&limit=1", "application/json", R"({"sql":"SELECT ?","parameters":[1]})"),
                     posted("query?format=events&hivevar:a=1", "text/plain", "SELECT ${a};\nSELECT 'answer'")});
}

TEST_F(FrontendTest, PostgresSurvivesDamage) {
  postgres::Frontend frontend(server_);
  expect_to_survive(std::bind_front(&postgres::Frontend::serve, &frontend), postgres_messages());
}

std::string user_by(const std::string& rules, const std::string& principal, const std::string& mechanism = "hadoop") {
  const security::NameRules names(
      {{"hadoop.security.auth_to_local", rules}, {"hadoop.security.auth_to_local.mechanism", mechanism}}, "CORP");
  try {
    return names.user_of(principal);
  } catch (const Error& error) {
    return error.code() == ErrorCode::Denied ? "refused" : error.what();
  }
}

TEST(NameRules, FollowHadoops) {
  EXPECT_EQ(user_by("DEFAULT", "ann@CORP"), "ann");
  EXPECT_EQ(user_by("DEFAULT", "hive/node@CORP"), "hive");
  EXPECT_EQ(user_by("DEFAULT", "ann@LAB"), "refused");
  EXPECT_EQ(user_by("DEFAULT", "ann@LAB", "mit"), "ann@LAB");
  EXPECT_EQ(user_by("DEFAULT", "ann\\@LAB@CORP"), "refused");
  EXPECT_EQ(user_by("DEFAULT", "a/b/c@CORP"), "refused");
  const std::string rules = "RULE:[2:$1@$0](loader@LAB\\.TEST)s/.*/ingest/\n RULE:[1:$1.$0]s/[.A]/_/g/L DEFAULT";
  EXPECT_EQ(user_by(rules, "loader/n4@LAB.TEST"), "ingest");
  EXPECT_EQ(user_by(rules, "loader/n4@LAB.TEST2"), "refused");
  EXPECT_EQ(user_by(rules, "loader/n4@CORP"), "loader");
  EXPECT_EQ(user_by(rules, "Bo@LAB.TEST"), "bo_l_b_test");
  EXPECT_EQ(user_by("RULE:[1:$1@$0]", "ann@CORP"), "refused");
}

TEST(NameRules, SurviveDamage) {
  const std::vector<std::string> rules{"RULE:[2:$1@$0](.*@CORP)s/@.*///L DEFAULT", "RULE:[1:$1]s/(a)(n+)/$2$1/g"};
  test::Mutator mutator(rules);
  for (int round = 0; round < 3000; ++round) {
    try {
      const std::string user = user_by(mutator.mutate(rules[round % 2]), round % 3 == 0 ? "ann/x@CORP" : "ann@CORP");
      EXPECT_TRUE(user.find('@') == std::string::npos || user.find("not valid") != std::string::npos) << user;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::InvalidArgument);
    }
  }
}

}  // namespace
}  // namespace dipper::server
