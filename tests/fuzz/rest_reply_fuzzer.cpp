// A REST catalog's reply for a table, with the keys that it vends.
#include "iceberg/rest/replies.h"
#include "iceberg/rest/vended.h"
#include "target.h"

namespace dipper::fuzz {
namespace {

std::vector<std::string> rest_reply_seeds() {
  return {R"({"metadata":{"a":[1]},"config":{"s3.endpoint":"http://s3","s3.access-key-id":"a","s3.sse.type":"kms",
    "s3.secret-access-key":"b","n":7,"none":null},"storage-credentials":[{"prefix":"s3://b/t/data/","config":{
    "s3.access-key-id":"c","s3.secret-access-key":"d","s3.session-token":"e",
    "s3.session-token-expires-at-ms":"1900000000000"}},{"prefix":"s3","config":{}}]})"};
}

void parse_rest_reply(std::string_view input) {
  const std::optional<iceberg::Json> reply = iceberg::rest::parse_reply(std::string(input));
  if (!reply) return;
  const iceberg::rest::VendedKeys vended = iceberg::rest::vended_keys(*reply, {}, {.location = "s3://b/t"});
  for (const auto& [folder, keys] : vended.keys) {
    require(folder.starts_with("s3a://") && vended.options.contains(folder), "keys are for a folder in S3");
    require((keys.id + keys.token).find_first_of("\r\n") == std::string::npos, "keys cannot add a header");
  }
}

const Target kRestReply("rest_reply", rest_reply_seeds, parse_rest_reply);

}  // namespace
}  // namespace dipper::fuzz
