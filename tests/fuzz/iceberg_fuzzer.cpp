// Iceberg's metadata files, manifest lists and manifests.
#include "formats/avro/container_file.h"
#include "iceberg/files.h"
#include "iceberg/manifest.h"
#include "iceberg/values.h"
#include "target.h"
#include "unit/memory_storage.h"

namespace dipper::fuzz {
namespace {

constexpr std::string_view kIcebergTable = R"json({"format-version":2,"table-uuid":"u","location":"/t",
  "last-sequence-number":1,"last-updated-ms":1,"last-column-id":6,"current-schema-id":0,"default-spec-id":0,
  "schemas":[{"type":"struct","schema-id":0,"fields":[
    {"id":1,"name":"d","required":true,"type":"decimal(9, 2)","initial-default":"1.50"},
    {"id":2,"name":"t","required":false,"type":"timestamp_ns","write-default":"2031-04-09T07:05:00.123456789"},
    {"id":3,"name":"m","required":false,"initial-default":{"keys":["a"],"values":[[1]]},"type":{"type":"map",
     "key-id":4,"key":"string","value-id":5,"value-required":false,
     "value":{"type":"list","element-id":6,"element":"int","element-required":true}}}]}],
  "partition-specs":[{"spec-id":0,"fields":[{"name":"a","transform":"truncate[5]","source-id":1,"field-id":1000},
    {"name":"b","transform":"day","source-id":2,"field-id":1001}]}],
  "current-snapshot-id":7,"refs":{"v":{"snapshot-id":7,"type":"tag"}},"sort-orders":[],
  "snapshots":[{"snapshot-id":7,"sequence-number":1,"timestamp-ms":1,"manifest-list":"/list","summary":{"a":"b"}}]})json";

/// The same Avro file with no codec, so that mutations reach its entries.
std::string uncompressed(std::string_view file) {
  formats::ByteReader in(file);
  const formats::avro::ContainerHeader header = formats::avro::take_header(in);
  const formats::avro::Block block = formats::avro::take_block(in, header.sync);
  Buffer scratch;
  std::string out = formats::avro::container_header({{"avro.schema", std::string(header.schema)}}, header.sync);
  formats::avro::append_block(out, "null", block.datums, formats::avro::open_block(header.codec, block.bytes, scratch),
                              header.sync);
  return out;
}

/// The first byte says which kind of file follows.
std::vector<std::string> iceberg_seeds() {
  test::MemoryStorage disk;
  const iceberg::TableMetadata table = iceberg::parse_metadata(kIcebergTable, "/t");
  const std::vector<iceberg::ManifestEntry> entries(
      2, {.file = {.location = "/t/data",
                   .format = "PARQUET",
                   .partition = {Value::of_unscaled(-5), Value::of_integer(9)},
                   .metrics = {{1, 2, 3, 4, 5, "a", "b"}},
                   .split_offsets = {4}}});
  write_manifest_list(disk, *table.current_snapshot(), std::vector{write_manifest(disk, table, "/manifest", entries)});
  return {"t" + std::string(kIcebergTable), "l" + uncompressed(iceberg::read_file(disk, "/list", "")),
          "m" + uncompressed(iceberg::read_file(disk, "/manifest", ""))};
}

void parse_iceberg(std::string_view input) {
  if (input.empty()) return;
  const iceberg::TableMetadata table = iceberg::parse_metadata(input[0] == 't' ? input.substr(1) : kIcebergTable, "/t");
  if (input[0] == 't') {
    const std::string printed = print_metadata(table);
    require_same(without_error("printed metadata is read", printed,
                               [&] { return print_metadata(iceberg::parse_metadata(printed, "")); }),
                 printed, "metadata survives printing");
    for (const iceberg::NestedField& field : table.schema().fields) {
      hive_value(field.type, from_json(field.type, field.initial_default));
      hive_value(field.type, from_json(field.type, field.write_default));
    }
    return;
  }
  test::MemoryStorage disk;
  iceberg::write_file(disk, "/list", input.substr(1));
  if (input[0] == 'l') {
    read_manifest_list(disk, table, *table.current_snapshot());
  } else {
    read_manifest(disk, table, {.location = "/list", .sequence_number = 1}, {},
                  [](const iceberg::ManifestEntry& entry) {
                    require(entry.file.partition.size() == 2, "an entry has a value for each partition field");
                  });
  }
}

const Target kIceberg("iceberg", iceberg_seeds, parse_iceberg);

}  // namespace
}  // namespace dipper::fuzz
