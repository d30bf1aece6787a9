// A byte that chooses how it is read, then a Thrift message. What was read must survive being written, and be taken for
// a metastore's object or refused.
#include "lake/layout.h"
#include "metastore/definitions.h"
#include "net/thrift.h"
#include "target.h"

namespace dipper::fuzz {
namespace {

enum class ThriftPart : std::uint8_t { Whole, Argument, Nothing };

/// The bytes arrive a few at a time.
metastore::Record read_message(std::string_view bytes, ThriftPart part) {
  const auto source = [&](std::span<char> into) {
    const std::size_t size = bytes.copy(into.data(), std::min<std::size_t>(into.size(), 7));
    bytes.remove_prefix(size);
    return size;
  };
  net::IncomingMessage message(source, 1 << 16);
  metastore::Record record;
  if (part == ThriftPart::Whole) {
    message.read_whole(record);
  } else {
    message.read_argument(part == ThriftPart::Argument ? &record : nullptr);
  }
  return record;
}

catalog::Table partitioned_table() {
  return {.database = "d",
          .name = "t",
          .kind = catalog::Table::Kind::Files,
          .columns = {{"s", "struct<`a b`:map<string,decimal(9,2)>,c:array<char(3)>>", "note"}},
          .properties = {{"p", "1"}},
          .partition_keys = {{"day", "date"}},
          .location = "/t",
          .serde = std::string(lake::kParquetSerde)};
}

void parse_thrift(std::string_view input) {
  const auto part = static_cast<ThriftPart>(take_choice(input) % 3);
  const metastore::Record record = read_message(input, part);
  const std::string written = net::whole_message({"again"}, record);
  const auto again = without_error("a written record is read", "", [&] { return read_message(written, {}); });
  require(again == record, "a record survives the wire");
  metastore::revised(record, metastore::database_from(record));
  const catalog::Table table = metastore::table_from(record);
  metastore::revised(record, table, partitioned_table());
  if (!record[metastore::wire::partition::kValues].empty()) metastore::partition_from(record, partitioned_table());
}

std::vector<std::string> thrift_seeds() {
  using metastore::Record;
  namespace wire = metastore::wire;
  const Record files = metastore::record_of(partitioned_table(), "ann");
  const auto with = [&](const Properties& parameters) {
    return Record(files).set(wire::table::kParameters, parameters);
  };
  const std::vector<Record> records{
      files,
      with({{"storage_handler", std::string(metastore::kKafkaHandler)}, {"kafka.topic", "k"}, {"EXTERNAL", "TRUE"}}),
      with({{"spark.sql.sources.provider", "parquet"},
            {"spark.sql.sources.schema", R"({"type":"struct","fields":[{"name":"a","metadata":{"comment":"c"},
              "type":{"type":"map","keyType":"long","valueType":{"type":"array","elementType":"string"}}}]})"}}),
      Record(files).set(wire::table::kType, "VIRTUAL_VIEW").set(wire::table::kExpandedQuery, "SELECT 1"),
      Record()
          .set(wire::partition::kValues, {"2031-04-09"})
          .set(wire::partition::kStorage, files[wire::table::kStorage]),
      Record::with(true, std::int16_t{1}, std::int64_t{2}, std::vector{3, 4})};
  std::vector<std::string> seeds;
  for (const Record& record : records) {
    const std::string call = net::whole_message({"create_table"}, Record::with(record));
    seeds.insert(seeds.end(), {'\0' + net::whole_message({"get_table"}, record), '\1' + call, '\2' + call});
  }
  return seeds;
}

const Target kThrift("thrift", thrift_seeds, parse_thrift);

}  // namespace
}  // namespace dipper::fuzz
