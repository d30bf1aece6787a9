// The benchmark's records. devtools/bench/shapes.py has their columns and queries.
#include "shapes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "common/strings/text.h"

namespace dipper::bench {
namespace {

using Random = std::mt19937_64;
using std::string;

constexpr std::int64_t kFirstMillis = 1'796'083'200'000;

class Dice {
 public:
  explicit Dice(Random& random) : random_(random) {}

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  bool percent(std::uint64_t share) { return below(100) < share; }
  const char* one_of(std::initializer_list<const char*> words) { return std::data(words)[below(words.size())]; }
  string hex(std::size_t digits) { return fmt::format("{:016x}{:016x}", random_(), random_()).substr(0, digits); }
  string uuid() { return fmt::format("{}-{}-4{}-a{}-{}", hex(8), hex(4), hex(3), hex(3), hex(12)); }
  string address() { return fmt::format("192.0.2.{}", below(256)); }
  const char* country() {
    return one_of({"PL", "US", "DE", "FR", "GB", "JP", "BR", "IN", "NO", "ES", "IT", "CA", "MX", "AU", "NL", "SE"});
  }

  template <typename Make>
  string list(std::size_t count, Make make, std::string_view separator = ",") {
    std::vector<string> items(count);
    std::ranges::generate(items, make);
    return join(items, separator);
  }

 private:
  Random& random_;
};

string time_text(std::int64_t index, char separator) {
  const std::int64_t second = index / 120;
  return fmt::format("2026-12-{:02}{}{:02}:{:02}:{:02}", 1 + (second / 86400 % 28), separator, second / 3600 % 24,
                     second / 60 % 60, second % 60);
}

string flat(Random& random, std::int64_t index) {
  Dice dice(random);
  return fmt::format(
      R"({{"event_id":"{:016x}","ts":"{}","user_id":{},"user_name":"user_{}","page":"Article_{}",)"
      R"("channel":"#ch{}.wiki","comment":"edit {:06x} of section {}","is_robot":{},"country":"{}","added":{},"deleted":{},"delta":{}}})",
      random(), time_text(index, ' '), dice.below(1'000'000), dice.below(1'000'000), dice.below(100'000),
      dice.below(50), dice.below(1 << 24), dice.below(40), dice.percent(10), dice.country(), dice.below(5000),
      dice.below(500), static_cast<double>(dice.below(4000)) / 4);
}

/// No value of the flat record holds a comma.
string shuffled(Random& random, std::int64_t index) {
  const string record = flat(random, index);
  std::vector<std::string_view> fields = split(trim(record, "{}"), ',');
  std::ranges::shuffle(fields, random);
  return fmt::format("{{{}}}", fmt::join(fields, ","));
}

/// With about 10 KB of nested objects before the flat record's fields.
string nested(Random& random, std::int64_t index) {
  Dice dice(random);
  const string items = dice.list(100, [&] {
    return fmt::format(R"({{"sku":"{}","count":{},"tags":["t{}","u{}"],"price":{{"amount":{}.5,"currency":"EUR"}}}})",
                       dice.hex(12), dice.below(100), dice.below(1000), dice.below(1000), dice.below(1000));
  });
  return fmt::format(R"({{"order":{{"items":[{}]}},{})", items, flat(random, index).substr(1));
}

/// A PostgreSQL table's inserts, updates and deletes.
string debezium(Random& random, std::int64_t index) {
  Dice dice(random);
  const string same =
      fmt::format(R"("id":{},"order_ref":"{}","customer_id":{})", index, dice.hex(16), dice.below(1'000'000));
  const auto row = [&] {
    return fmt::format(
        R"({{{},"status":"{}","quantity":{},"total":{}.{:02},"currency":"{}","note":{},"is_gift":{},"updated_at":{}}})",
        same, dice.one_of({"NEW", "PAID", "PACKED", "SHIPPED", "DELIVERED", "CANCELLED"}), 1 + dice.below(20),
        dice.below(900), dice.below(100), dice.one_of({"EUR", "USD", "GBP"}),
        dice.percent(80) ? "null" : fmt::format(R"("leave it at door {}")", dice.below(200)), dice.percent(5),
        ((kFirstMillis + index) * 1000) + dice.below(1000));
  };
  const char op = "cccccuuuuuuuuuuuuuud"[dice.below(20)];
  const std::int64_t millis = kFirstMillis + index;
  const std::int64_t lsn = 24'000'000 + (index * 184);
  return fmt::format(
      R"({{"before":{},"after":{},"source":{{"version":"3.7.1.Final","connector":"postgresql","name":"shop","ts_ms":{},)"
      R"("snapshot":"false","db":"shop","sequence":"[\"{}\",\"{}\"]","schema":"public","table":"orders","txId":{},"lsn":{},)"
      R"("xmin":null}},"transaction":null,"op":"{}","ts_ms":{}}})",
      op == 'c' ? "null" : row(), op == 'd' ? "null" : row(), millis, lsn - 184, lsn, 700 + (index / 3), lsn, op,
      millis + dice.below(500));
}

/// Takes pairs such as `id:int64`. A question mark after the type makes a field optional.
string connect_fields(std::string_view list) {
  std::vector<string> fields;
  for (const std::string_view field : split(list, ' ')) {
    const std::vector<std::string_view> parts = split(trim_end(field, "?"), ':');
    fields.push_back(
        fmt::format(R"({{"type":"{}","optional":{},"field":"{}"}})", parts[1], field.ends_with('?'), parts[0]));
  }
  return join(fields, ",");
}

string connect_struct(std::string_view field, std::string_view name, std::string_view fields) {
  return fmt::format(R"({{"type":"struct","fields":[{}],"optional":true,"name":"{}","field":"{}"}})",
                     connect_fields(fields), name, field);
}

string connect(Random& random, std::int64_t index) {
  constexpr std::string_view kRow =
      "id:int64 order_ref:string customer_id:int32 status:string quantity:int32 total:double currency:string "
      "note:string? is_gift:boolean updated_at:int64";
  static const string kSchema = fmt::format(
      R"({{"type":"struct","fields":[{},{},{},{},{}],"optional":false,"name":"shop.public.orders.Envelope","version":2}})",
      connect_struct("before", "shop.public.orders.Value", kRow),
      connect_struct("after", "shop.public.orders.Value", kRow),
      connect_struct("source", "io.debezium.connector.postgresql.Source",
                     "version:string connector:string name:string ts_ms:int64 snapshot:string? db:string "
                     "sequence:string? schema:string table:string txId:int64? lsn:int64? xmin:int64?"),
      connect_struct("transaction", "event.block", "id:string total_order:int64 data_collection_order:int64"),
      connect_fields("op:string ts_ms:int64?"));
  return fmt::format(R"({{"schema":{},"payload":{}}})", kSchema, debezium(random, index));
}

string clickstream(Random& random, std::int64_t index) {
  Dice dice(random);
  string record =
      fmt::format(R"({{"message_id":"{}","type":"{}","sent_at":"{}.{:03}Z",)", dice.uuid(),
                  dice.one_of({"page", "track", "track", "identify"}), time_text(index, 'T'), dice.below(1000));
  if (dice.percent(60)) {
    record += fmt::format(R"("user":{{"id":{},"traits":{{"name":"{}","plan":"{}"}}}},)", dice.below(1'000'000),
                          dice.one_of({"user", "gäst", R"(invit\u00e9)", "利用者", R"(\"guest\")"}),
                          dice.one_of({"free", "team", "business"}));
  }
  record += fmt::format(
      R"("context":{{"page":{{"url":"https:\/\/shop.example\/p\/{}?ref={}","title":"Item {} \"{}\""}},"user_agent":"{}",)",
      dice.below(100'000), dice.hex(6), dice.below(100'000), dice.one_of({"new", "sale", "last ones"}),
      dice.one_of({"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
                   "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
                   "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/139.0.0.0 Safari/537.36"}));
  if (dice.percent(30)) {
    record += fmt::format(R"("campaign":{{"source":"{}","name":"winter_{}"}},)",
                          dice.one_of({"mail", "search", "social"}), dice.below(40));
  }
  record += fmt::format(R"("geo":{{"country":"{}","lat":{}.{},"lon":-{}.{}}}}},"properties":{{)", dice.country(),
                        dice.below(70), dice.below(10'000), dice.below(170), dice.below(10'000));
  if (dice.percent(50)) {
    record += fmt::format(R"("products":[{}],)", dice.list(dice.below(5), [&] {
      return fmt::format(R"({{"sku":"{}","price":{}.99,"count":{}}})", dice.hex(8), dice.below(200), 1 + dice.below(3));
    }));
  }
  return record + fmt::format(R"("duration_ms":{},"is_visible":{}}}}})", dice.below(60'000), dice.percent(90));
}

/// With a space after each colon and comma, as Python writes them.
string logs(Random& random, std::int64_t index) {
  Dice dice(random);
  const bool is_error = dice.percent(6);
  string record = fmt::format(
      R"({{"time": "{}.{:03}Z", "level": "{}", "logger": "com.example.{}", "message": "{} {} in {} steps", "event_id": "{}")",
      time_text(index, 'T'), dice.below(1000), is_error ? "ERROR" : dice.one_of({"INFO", "INFO", "DEBUG", "WARN"}),
      dice.one_of({"http.Server", "db.Pool", "cart.Checkout", "auth.Tokens"}),
      dice.one_of({"served the request for", "renewed the lease of", R"(could not find \"main\" for)"}),
      dice.below(1'000'000), dice.below(30), dice.hex(16));
  const auto sometimes = [&](int share, std::string_view key, const auto& value) {
    if (dice.percent(share)) record += fmt::format(R"(, "{}": {})", key, value);
  };
  sometimes(70, "trace_id", in_quotes(dice.hex(32), '"'));
  sometimes(50, "user_id", dice.below(1'000'000));
  sometimes(60, "path", fmt::format(R"("/api/v2/orders/{}")", dice.below(100'000)));
  sometimes(60, "status", dice.one_of({"200", "200", "201", "404", "503"}));
  sometimes(15, "attempt", 1 + dice.below(4));
  sometimes(40, "client", in_quotes(dice.address(), '"'));
  const auto frame = [&] {
    return fmt::format(R"(\n\tat com.example.{0}.run({0}.java:{1}))",
                       dice.one_of({"Worker", "Handler", "Filter", "Retry"}), dice.below(900));
  };
  if (is_error) {
    sometimes(100, "stack", '"' + ("java.io.IOException: reset" + dice.list(8 + dice.below(20), frame, "")) + '"');
  }
  return record + fmt::format(R"(, "service": "{}", "elapsed_ms": {}}})",
                              dice.one_of({"gateway", "orders", "payments", "search", "accounts"}), dice.below(3000));
}

/// One OpenTelemetry span with its resource.
string spans(Random& random, std::int64_t index) {
  Dice dice(random);
  const auto attribute = [&] {
    return fmt::format(
        R"({{"key":"{}","value":{}}})",
        dice.one_of({"http.route", "db.system", "net.peer.port", "thread.name", "rpc.method", "enduser.id"}),
        dice.percent(60) ? fmt::format(R"({{"stringValue":"v{}"}})", dice.below(5000))
                         : fmt::format(R"({{"intValue":"{}"}})", dice.below(65'536)));
  };
  const std::int64_t nanos = (kFirstMillis + index) * 1'000'000;
  const auto event = [&] {
    return fmt::format(R"({{"timeUnixNano":"{}","name":"retry","attributes":[{}]}})", nanos + dice.below(900'000),
                       attribute());
  };
  return fmt::format(
      R"({{"resource":{{"attributes":[{{"key":"service.name","value":{{"stringValue":"{}"}}}},)"
      R"({{"key":"host.name","value":{{"stringValue":"node-{}"}}}}]}},"scope":{{"name":"io.opentelemetry.http","version":"2.9.0"}},)"
      R"("span":{{"traceId":"{}","spanId":"{}",{}"name":"{}","kind":{},"startTimeUnixNano":"{}","endTimeUnixNano":"{}",)"
      R"("attributes":[{}],"events":[{}],"status":{{"code":{}}}}}}})",
      dice.one_of({"gateway", "orders", "payments"}), dice.below(64), dice.hex(32), dice.hex(16),
      dice.percent(80) ? fmt::format(R"("parentSpanId":"{}",)", dice.hex(16)) : "",
      dice.one_of({"GET /cart", "POST /orders", "SELECT shop.orders", "publish", "charge"}), 1 + dice.below(5), nanos,
      nanos + dice.below(900'000'000), dice.list(2 + dice.below(6), attribute), dice.list(dice.below(4) / 2, event),
      dice.below(3));
}

/// An audit event in CloudTrail's layout, whose parameters depend on the call.
string cloudtrail(Random& random, std::int64_t index) {
  Dice dice(random);
  const std::uint64_t account = 100'000'000'000 + dice.below(12);
  const string session = fmt::format(
      R"(,"sessionContext":{{"sessionIssuer":{{"type":"Role","userName":"role-{}"}},"attributes":{{"creationDate":"{}Z","mfaAuthenticated":"{}"}}}})",
      dice.below(40), time_text(index, 'T'), dice.percent(30));
  const std::array parameters{
      fmt::format(R"({{"bucketName":"data-{}","key":"exports/{}/part-{}.parquet"}})", dice.below(30), dice.hex(8),
                  dice.below(900)),
      fmt::format(
          R"({{"instancesSet":{{"items":[{}]}},"filterSet":{{}}}})",
          dice.list(1 + dice.below(3), [&] { return fmt::format(R"({{"instanceId":"i-{}"}})", dice.hex(17)); })),
      fmt::format(
          R"({{"roleSessionName":"s{}","policy":"{{\"Statement\":[{{\"Effect\":\"Allow\",\"Action\":\"s3:*\"}}]}}"}})",
          dice.below(9000)),
      string("null")};
  const std::size_t call = dice.below(parameters.size());
  return fmt::format(
      R"({{"eventVersion":"1.09","userIdentity":{{"type":"{}","principalId":"P{}","arn":"arn:aws:sts::{}:assumed-role/r{}",)"
      R"("accountId":"{}"{}}},"eventTime":"{}Z","eventName":"{}","awsRegion":"{}","sourceIPAddress":"{}","userAgent":"cli/2.{}",)"
      R"({}"requestParameters":{},"responseElements":null,"additionalEventData":{{"bytesTransferredIn":0,"bytesTransferredOut":{}}},)"
      R"("requestID":"{}","eventID":"{}","readOnly":{},"eventType":"AwsApiCall","recipientAccountId":"{}"}})",
      dice.one_of({"AssumedRole", "IAMUser", "AWSService", "Root"}), dice.hex(20), account, dice.below(40), account,
      dice.percent(65) ? session : "", time_text(index, 'T'),
      std::array{"GetObject", "DescribeInstances", "AssumeRole", "ListBuckets"}.at(call),
      dice.one_of({"eu-west-1", "us-east-1", "ap-south-1"}), dice.address(), dice.below(30),
      dice.percent(4) ? R"("errorCode":"AccessDenied",)" : "", parameters.at(call), dice.below(1'000'000), dice.hex(16),
      dice.uuid(), dice.percent(70), account);
}

/// 200 columns: text, integers, fractions and booleans in turn, of which a tenth are null.
string wide(Random& random, std::int64_t /*index*/) {
  Dice dice(random);
  string record = fmt::format(R"({{"col_0":"{}")", dice.hex(16));
  for (int column = 1; column < 200; ++column) {
    const auto add = [&](const auto& value) {
      fmt::format_to(std::back_inserter(record), R"(,"col_{}":{})", column, value);
    };
    if (dice.percent(10)) {
      add("null");
    } else if (column % 2 == 0) {
      column % 4 == 0 ? add(fmt::format(R"("code {}")", dice.below(40)))
                      : add(static_cast<double>(dice.below(4000)) / 8);
    } else {
      column % 4 == 1 ? add(dice.below(100'000)) : add(dice.percent(50));
    }
  }
  return record + '}';
}

}  // namespace

Generator generator_of(std::string_view shape) {
  static const std::map<std::string_view, Generator> kShapes{
      {"flat", flat},         {"shuffled", shuffled}, {"nested", nested},
      {"debezium", debezium}, {"connect", connect},   {"clickstream", clickstream},
      {"logs", logs},         {"spans", spans},       {"cloudtrail", cloudtrail},
      {"wide", wide}};
  return kShapes.at(shape);
}

}  // namespace dipper::bench
