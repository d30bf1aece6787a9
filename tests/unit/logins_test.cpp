#include <fmt/format.h>

#include "common/config/property_file.h"
#include "kafka/protocol.h"
#include "kafka/wire.h"
#include "net/address.h"
#include "net/aws/msk.h"
#include "net/jaas.h"
#include "net/key_store.h"
#include "security/throttle.h"
#include "support.h"

namespace dipper {
namespace {

std::string with_backslashes(const std::string& text) {
  std::string escaped;
  for (const char c : text) escaped += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return escaped;
}

/// How many of some thousand damaged copies of an input make `read` throw an Error. Anything else is a fault.
template <typename Read>
int refusals_of_damaged(const std::string& input, Read read) {
  test::Mutator mutator({input});
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    try {
      read(mutator.mutate(input));
    } catch (const Error&) {
      ++refused;
    }
  }
  return refused;
}

TEST(Jaas, AnyPasswordComesBackAndStaysOneOption) {
  test::expect_property(500, [](const std::string& password) {
    const std::string line = fmt::format(R"(a.b.Module Required password="{}" user=bob;)", with_backslashes(password));
    const net::LoginModule module = net::parse_login_module("setting", line);
    RC_ASSERT(module.name == "Module");
    RC_ASSERT(module.options == Properties({{"password", password}, {"user", "bob"}}));
  });
}

TEST(Jaas, DamagedFilesGiveAModuleOrAnError) {
  const std::string file = R"(A { x.Y optional a='b'; }; /* c */ B { // d
    x.Z required e="f\n" g=${env:H}; };)";
  EXPECT_EQ(net::find_login_module("setting", file, "B").options, Properties({{"e", "f\n"}, {"g", "${env:H}"}}));
  EXPECT_GT(refusals_of_damaged(file, [](const std::string& text) { net::find_login_module("setting", text, "B"); }),
            500);
}

TEST(PropertyFile, DamagedFilesGivePropertiesOrAnError) {
  const std::string file = "a\\ b = c\\\r\n  d\n#e\nf:\\ud83d\\ude00\\t";
  EXPECT_EQ(parse_java_properties(file), Properties({{"a b", "cd"}, {"f", "😀\t"}}));
  EXPECT_GT(refusals_of_damaged(file, parse_java_properties), 100);
}

TEST(KeyStore, DamagedStoresAreRefused) {
  kafka::WireWriter store;
  for (const std::uint32_t word : {0xFEEDFEEDU, 2U, 1U, 1U}) store.fixed(word);
  store.string("alias");
  store.fixed<std::int64_t>(0);
  store.array_size(4);
  store.raw("\x30\x02\x04\x01");
  store.array_size(0);
  store.raw(std::string(20, 'x'));
  for (const std::string& bytes :
       {store.written(), std::string("-----BEGIN PRIVATE KEY----- AAAA -----END PRIVATE KEY-----")}) {
    EXPECT_EQ(refusals_of_damaged(bytes, [](const std::string& damaged) { net::private_key({damaged}); }), 3000);
  }
}

TEST(Sasl, DamagedRepliesGiveAChallengeOrAnError) {
  kafka::WireWriter reply;
  reply.fixed<std::int32_t>(7);
  reply.fixed<std::int16_t>(58);
  reply.string("no");
  reply.array_size(3);
  reply.raw("abc");
  reply.fixed<std::int64_t>(900);
  const kafka::SaslChallenge read = kafka::parse_sasl_authenticate(reply.written(), 7, 1);
  EXPECT_EQ(fmt::format("{} {} {} {}", read.error, read.reason, read.bytes, read.session_ms), "58 no abc 900");
  const auto parse = [](const std::string& bytes) {
    kafka::parse_sasl_authenticate(bytes, 7, 1);
    kafka::parse_sasl_handshake(bytes, 7);
  };
  EXPECT_GT(refusals_of_damaged(reply.written(), parse), 1000);
}

TEST(Secrets, NoQuotedValueShows) {
  test::expect_property(500, [](std::string secret) {
    std::erase(secret, '\n');
    const std::string value = "x" + with_backslashes(secret);
    const auto statement = [](const std::string& text) {
      return fmt::format(R"(f("ssl.key.password" = "{}", "a"="b"))", text);
    };
    RC_ASSERT(hide_secrets(statement(value)) == statement(std::string(value.size(), '*')));
  });
}

TEST(Address, Spellings) {
  EXPECT_EQ(net::Address::parse("sasl_ssl://[::1]:9093/1: failed at a://b", 1), net::Address("::1", 9093));
  EXPECT_EQ(net::Address::parse("broker", 9092), net::Address("broker", 9092));
  EXPECT_EQ(net::Address::parse("broker:port", 9092), std::nullopt);
}

TEST(Throttle, SlowsGuessesAndLetsOtherAddressesIn) {
  using namespace std::chrono_literals;
  security::Throttle::Clock::time_point now(1h);
  security::Throttle throttle([&] { return now; });
  for (const auto delay : {0ms, 0ms, 0ms, 250ms, 500ms, 1000ms, 2000ms, 3000ms, 3000ms}) {
    EXPECT_EQ(throttle.after_failure("ann", "stranger"), delay);
  }
  EXPECT_EQ(throttle.after_failure("ANN", "another stranger"), 3s);
  EXPECT_EQ(throttle.after_failure("bea", "stranger"), 3s);
  for (int login = 0; login < 100; ++login) {
    EXPECT_EQ(throttle.before_attempt("bea", "stranger"), 0s);
    throttle.after_success("bea", "stranger");
  }
  for (auto wait = 0ms; wait <= 10s; wait += 250ms) EXPECT_EQ(throttle.before_attempt("ann", "stranger"), wait);
  EXPECT_THROW(throttle.before_attempt("ann", "stranger"), Error);
  EXPECT_EQ(throttle.before_attempt("ann", "home"), 0s);
  now += 5min;
  EXPECT_EQ(throttle.before_attempt("ann", "stranger"), 0s);
  EXPECT_EQ(throttle.after_failure("ann", "stranger"), 0s);
}

TEST(Msk, FindsTheRegionInEachFormOfBrokerName) {
  using net::aws::msk_region;
  EXPECT_EQ(msk_region("b-1.shop.ab12cd.c2.kafka.eu-west-1.amazonaws.com:9098"), "eu-west-1");
  EXPECT_EQ(msk_region("boot-ab12cd.c1.kafka-serverless.us-east-2.amazonaws.com"), "us-east-2");
  EXPECT_EQ(msk_region("B-2.shop.ab12cd.c2.kafka.cn-north-1.amazonaws.com.cn:9098"), "cn-north-1");
  for (const char* other : {"", "amazonaws.com", "kafka.internal:9098", "shop.elb.eu-west-1.amazonaws.com"}) {
    EXPECT_EQ(msk_region(other), "") << other;
  }
}

}  // namespace
}  // namespace dipper
