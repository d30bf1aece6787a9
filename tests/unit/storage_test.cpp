#include "storage/hdfs/name_nodes.h"
#include "storage/path.h"
#include "storage/s3/config.h"
#include "support.h"

namespace dipper::storage {
namespace {

TEST(Location, HasOneSpelling) {
  EXPECT_EQ(locate(" S3N://bucket//a/./b/../c d+%41/ "), "s3a://bucket/a/c d+%41");
  EXPECT_EQ(locate("s3://bucket/../.."), "s3a://bucket");
  EXPECT_EQ(locate("/a", "hdfs://lake:8020/"), "hdfs://lake:8020/a");
  EXPECT_EQ(locate("hdfs:/a", "hdfs://lake"), "hdfs://lake/a");
  EXPECT_EQ(locate("file:/absent", "hdfs://lake"), "/absent");
  EXPECT_EQ(locate("/absent", "file:///"), "/absent");
}

TEST(Location, StaysInItsStoreAndEndsItsParents) {
  test::expect_property(500, [](const std::vector<std::uint8_t>& choices) {
    constexpr std::array kParts{"/", "..", ".", "a", "://", "%2F", "é", "?", "@", "s3a:"};
    std::string text = "s3://bucket/";
    for (const std::uint8_t choice : choices) text += kParts.at(choice % kParts.size());
    const std::string path = locate(text);
    RC_ASSERT(store_of(path) == "s3a://bucket");
    RC_ASSERT(locate(uri(path)) == path);
    for (std::string outer = path; outer != "/"; outer = parent(outer)) {
      RC_ASSERT(is_within(path, outer));
      RC_ASSERT(child(outer, relative(path, outer)) == path);
      RC_ASSERT(base_name(outer) != "..");
    }
  });
}

TEST(NameNodes, AreFoundAsHadoopsSettingsSay) {
  using Urls = std::vector<std::string>;
  const Properties settings{{"fs.defaultFS", "hdfs://main"},
                            {"dfs.namenode.http-address", "0.0.0.0:50070"},
                            {"dfs.ha.namenodes.pair", "a, b"},
                            {"dfs.namenode.http-address.pair.a", "web-a:1"},
                            {"dfs.namenode.rpc-address.pair.a", "rpc-a:8020"},
                            {"dfs.namenode.rpc-address.pair.b", "rpc-b:8020"}};
  EXPECT_EQ(hdfs::name_nodes("hdfs://pair", settings), (Urls{"http://web-a:1", "http://rpc-b:9870"}));
  EXPECT_EQ(hdfs::name_nodes("swebhdfs://pair", settings), (Urls{"https://rpc-a:9871", "https://rpc-b:9871"}));
  EXPECT_EQ(hdfs::name_nodes("hdfs://rpc-a", settings), Urls{"http://web-a:1"});
  EXPECT_EQ(hdfs::name_nodes("hdfs://main:8020", settings), Urls{"http://main:50070"});
  EXPECT_EQ(hdfs::name_nodes("hdfs://other:8020", settings), Urls{"http://other:9870"});
  EXPECT_EQ(hdfs::name_nodes("webhdfs://[::1]:14000", settings), Urls{"http://[::1]:14000"});
}

TEST(Bucket, HasTheUrlsThatAwsDocuments) {
  const Properties settings{
      {"fs.s3a.endpoint", "s3.amazonaws.com"}, {"fs.s3a.access.key", "a"}, {"fs.s3a.secret.key", "b"}};
  EXPECT_EQ(s3::Config(settings, "plain").url("eu-west-1"), "https://plain.s3.eu-west-1.amazonaws.com");
  EXPECT_EQ(s3::Config(settings, "with.dot").url("cn-north-1"), "https://s3.cn-north-1.amazonaws.com.cn/with.dot");
}

}  // namespace
}  // namespace dipper::storage
