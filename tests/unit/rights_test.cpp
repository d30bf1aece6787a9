// Damaged policies and statements about rights.
#include "hiveql/parser.h"
#include "security/ranger/engine.h"
#include "support.h"

namespace dipper::security {
namespace {

TEST(Rights, MutatedPoliciesGiveAnEngineOrAnError) {
  const std::string download = R"({"policyVersion":3,"rangerRoles":[{"name":"r","users":[{"name":"ann"}]}],
    "securityZones":{"z":{"resources":[{"database":["zoned"]}]}},"policies":[{"id":1,"policyType":0,
    "resources":{"database":{"values":["s?o*","{USER}_*"]},"table":{"values":["x"],"isExcludes":true}},
    "validitySchedules":[{"startTime":"1970/01/01 00:00:01","timeZone":"UTC"}],
    "policyItems":[{"accesses":[{"type":"all"}],"roles":["r"]}]}]})";
  const auto allows = [](const std::string& text) {
    const ranger::Document document = ranger::read_policies(text, "");
    const ranger::Engine engine(document.policies, document.roles);
    return engine.decide({"ann", {}, engine.roles_of("ann", {}), 5000, {"shop", "orders"}}, "select").is_allowed;
  };
  EXPECT_TRUE(allows(download));
  test::Mutator mutator({download});
  int read = 0;
  for (int round = 0; round < 5000; ++round) {
    try {
      allows(mutator.mutate(download));
      ++read;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::InvalidArgument) << error.what();
    }
  }
  EXPECT_GT(read, 100);
}

TEST(Rights, MutatedStatementsGiveATreeOrASyntaxError) {
  const std::vector<std::string> statements{
      "GRANT SELECT (a, b), ALL PRIVILEGES ON TABLE d.t TO USER `Ann`, GROUP 'g', ROLE r WITH GRANT OPTION",
      "REVOKE ADMIN OPTION FOR ROLE r, s FROM USER ann",
      "ALTER TABLE t ALTER COLUMN c SET MASK mask(c) EXCEPT USER u, ROLE r",
      "ALTER DATABASE d SET OWNER ROLE r",
      "SHOW GRANT ROLE r ON DATABASE d",
      "SET ROLE `r`"};
  for (const std::string& statement : statements) hiveql::parse_statement(statement);
  test::Mutator mutator(statements);
  for (std::size_t round = 0; round < 5000; ++round) {
    try {
      hiveql::parse_statement(mutator.mutate(statements[round % statements.size()]));
    } catch (const Error& error) {
      EXPECT_NE(error.code(), ErrorCode::Internal) << error.what();
    }
  }
}

}  // namespace
}  // namespace dipper::security
