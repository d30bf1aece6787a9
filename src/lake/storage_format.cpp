#include "lake/storage_format.h"

#include <algorithm>
#include <array>

#include "common/strings/text.h"

namespace dipper::lake {
namespace {

constexpr std::array kParquetSerdes{kParquetSerde};
constexpr auto kOrcSerdes = std::to_array<std::string_view>({"org.apache.hadoop.hive.ql.io.orc.OrcSerde"});
constexpr std::array kAvroSerdes{kAvroSerde};
constexpr auto kTextSerdes = std::to_array<std::string_view>({
    kDelimitedSerde,
    kCsvSerde,
    kJsonSerde,
    kHcatalogJsonSerde,
    "org.openx.data.jsonserde.JsonSerDe",
    "org.apache.hadoop.hive.serde2.MultiDelimitSerDe",
    "org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe",
    "org.apache.hadoop.hive.serde2.RegexSerDe",
    "org.apache.hadoop.hive.contrib.serde2.RegexSerDe",
});

constexpr auto kStorageFormats = std::to_array<StorageFormat>({
    {"TEXTFILE", "text", ".textinputformat", "org.apache.hadoop.mapred.TextInputFormat",
     "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat", kTextSerdes},
    {"PARQUET", "Parquet", "parquetfile|.mapredparquetinputformat|.deprecatedparquetinputformat|.parquetinputformat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat", kParquetSerdes, "parquet"},
    {"ORC", "ORC", "orcfile|.orcinputformat", "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
     "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat", kOrcSerdes, "orc"},
    {"AVRO", "Avro", "avrofile|.avrocontainerinputformat", "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat", kAvroSerdes, "avro"},
    {"SEQUENCEFILE", "SequenceFile", ".sequencefileinputformat", kSequenceInputFormat,
     "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat", kTextSerdes},
});

}  // namespace

std::span<const StorageFormat> storage_formats() { return kStorageFormats; }

const StorageFormat& storage_format_of(std::string_view serde) {
  for (const StorageFormat& format : kStorageFormats) {
    if (std::ranges::count(format.serdes, serde) > 0) return format;
  }
  return kStorageFormats[0];
}

const StorageFormat& storage_format_of(std::string_view serde, std::string_view input_format) {
  return input_format == kSequenceInputFormat ? *find_storage_format(input_format) : storage_format_of(serde);
}

const StorageFormat* find_storage_format(std::string_view stored_as) {
  const std::string word = lower(stored_as);
  const auto is_meant = [&](std::string_view synonym) {
    return synonym.starts_with('.') ? word.ends_with(synonym) : word == synonym;
  };
  for (const StorageFormat& format : kStorageFormats) {
    if (word == lower(format.stored_as) || std::ranges::any_of(split(format.synonyms, '|'), is_meant)) return &format;
  }
  return nullptr;
}

}  // namespace dipper::lake
