// Avro values, under schemas that have every type between them.
#include "formats/avro/avro.h"
#include "schema_tables.h"

namespace dipper::fuzz {
namespace {

std::string avro_record(std::string_view fields) {
  return fmt::format(R"({{"type":"record","name":"R","fields":[{}]}})", fields);
}

const SchemaTables& avro_tables() {
  static const SchemaTables kTables = [] {
    SchemaTables tables(formats::avro::parse);
    tables.add(avro_record(R"({"name":"b","type":"boolean"},{"name":"i","type":"int"},{"name":"l","type":"long"},
      {"name":"f","type":"float"},{"name":"d","type":["null","double"]},{"name":"s","type":["string","null"]},
      {"name":"y","type":"bytes"},{"name":"e","type":{"type":"enum","name":"E","symbols":["ab","c"]}},
      {"name":"x","type":{"type":"fixed","name":"F","size":2}})"));
    tables.add(avro_record(R"({"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":38,"scale":9}},
      {"name":"x","type":{"type":"fixed","name":"F","size":3,"logicalType":"decimal","precision":6,"scale":2}},
      {"name":"day","type":{"type":"int","logicalType":"date"}},
      {"name":"ms","type":{"type":"long","logicalType":"timestamp-millis"}},
      {"name":"us","type":{"type":"long","logicalType":"local-timestamp-micros"}},
      {"name":"ns","type":{"type":"long","logicalType":"timestamp-nanos"}},
      {"name":"t","type":["null",{"type":"long","logicalType":"time-micros"}]},
      {"name":"c","type":{"type":"string","logicalType":"char","maxLength":3}})"));
    tables.add(avro_record(R"({"name":"a","type":{"type":"array","items":{"type":"array","items":["null","int"]}}},
      {"name":"m","type":{"type":"map","values":{"type":"record","name":"P","fields":[{"name":"x","type":"double"},
        {"name":"s","type":["null","string"]}]}}},
      {"name":"u","type":["long","null","P","string",{"type":"array","items":"float"}]},{"name":"p","type":"P"},
      {"name":"empty","type":{"type":"array","items":{"type":"record","name":"N","fields":[]}}},
      {"name":"last","type":"int"})"));
    tables.add_versions(avro_record(R"({"name":"gone","type":{"type":"map","values":["null","bytes"]}},
        {"name":"old","type":"int"},{"name":"u","type":["int","string"]},
        {"name":"e","type":{"type":"enum","name":"E","symbols":["ab","c"]}})"),
                        avro_record(R"({"name":"new","aliases":["old"],"type":"double"},
        {"name":"u","type":["null","string","long"]},{"name":"added","type":{"type":"array","items":"int"},"default":[7]},
        {"name":"e","type":{"type":"enum","name":"E","symbols":["ab"],"default":"ab"}})"));
    return tables;
  }();
  return kTables;
}

std::vector<std::string> avro_seeds() { return avro_tables().seeds(); }
void parse_avro(std::string_view input) { avro_tables().check(input); }

const Target kAvro("avro", avro_seeds, parse_avro);

}  // namespace
}  // namespace dipper::fuzz
