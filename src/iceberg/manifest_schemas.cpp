#include "iceberg/manifest_schemas.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/big_endian.h"
#include "common/strings/text.h"
#include "iceberg/manifest_fields.h"

namespace dipper::iceberg {
namespace {

constexpr std::string_view kAvroBoolean = R"("boolean")";
constexpr std::string_view kAvroInt = R"("int")";
constexpr std::string_view kAvroLong = R"("long")";
constexpr std::string_view kAvroString = R"("string")";
constexpr std::string_view kAvroBytes = R"("bytes")";

std::string required_field(int id, std::string_view name, std::string_view type) {
  return fmt::format(R"({{"name":"{}","type":{},"field-id":{}}})", name, type, id);
}

std::string optional_field(int id, std::string_view name, std::string_view type) {
  return fmt::format(R"({{"name":"{}","type":["null",{}],"default":null,"field-id":{}}})", name, type, id);
}

std::string record_of(std::string_view name, const std::vector<std::string>& fields) {
  return fmt::format(R"({{"type":"record","name":"{}","fields":[{}]}})", name, fmt::join(fields, ","));
}

std::string list_field(int id, std::string_view name, std::string_view items) {
  return optional_field(id, name, fmt::format(R"({{"type":"array","items":{},"element-id":{}}})", items, id + 1));
}

/// The values' id follows the keys'.
std::string map_field(int id, std::string_view name, int key_id, std::string_view values) {
  const std::string pair =
      record_of(fmt::format("k{}_v{}", key_id, key_id + 1),
                {required_field(key_id, "key", kAvroInt), required_field(key_id + 1, "value", values)});
  return optional_field(id, name, fmt::format(R"({{"type":"array","logicalType":"map","items":{}}})", pair));
}

/// Spells what Avro's names may not hold as Iceberg's own library does.
std::string avro_name(std::string_view name) {
  std::string legal = name.empty() || is_digit(name[0]) ? "_" : "";
  for (const char c : name) {
    legal += is_letter(c) || is_digit(c) || c == '_' ? std::string(1, c)
                                                     : fmt::format("_x{:X}", static_cast<std::uint8_t>(c));
  }
  return legal;
}

std::string avro_type(const PartitionField& field, const FieldType& type) {
  const auto fixed = [&](int size, std::string_view more) {
    return fmt::format(R"({{"type":"fixed","name":"fixed_{}","size":{}{}}})", field.field_id, size, more);
  };
  switch (type.id) {
    case TypeId::Decimal:
      return fixed(decimal_bytes(type.precision),
                   fmt::format(R"(,"logicalType":"decimal","precision":{},"scale":{})", type.precision, type.scale));
    case TypeId::Uuid:
      return fixed(16, R"(,"logicalType":"uuid")");
    case TypeId::Fixed:
      return fixed(type.precision, "");
    case TypeId::Binary:
      return std::string(kAvroBytes);
    case TypeId::Date:
      return R"({"type":"int","logicalType":"date"})";
    case TypeId::Time:
      return R"({"type":"long","logicalType":"time-micros"})";
    case TypeId::Timestamp:
    case TypeId::Timestamptz:
      return fmt::format(R"({{"type":"long","logicalType":"timestamp-micros","adjust-to-utc":{}}})",
                         type.id == TypeId::Timestamptz);
    default:
      if (type.id == TypeId::String || (type.id >= TypeId::Boolean && type.id <= TypeId::Double)) {
        return in_quotes(type.name(), '"');
      }
      throw Error(ErrorCode::Unsupported,
                  fmt::format("Dipper cannot write the partition field {}, with the transform {}", excerpt(field.name),
                              excerpt(field.transform.name())),
                  Hint{"write to this table with the engine that made it"});
  }
}

}  // namespace

int decimal_bytes(int precision) { return static_cast<int>(signed_width(power_of_ten(precision) - 1)); }

std::string manifest_schema(const PartitionSpec& spec, const std::vector<FieldType>& types) {
  using namespace field_id;
  std::vector<std::string> partition;
  for (const PartitionField& field : spec.fields) {
    partition.push_back(
        optional_field(field.field_id, avro_name(field.name), avro_type(field, types[partition.size()])));
  }
  const std::vector<std::string> file{required_field(kContent, "content", kAvroInt),
                                      required_field(kFilePath, "file_path", kAvroString),
                                      required_field(kFileFormat, "file_format", kAvroString),
                                      required_field(kPartition, "partition", record_of("r102", partition)),
                                      required_field(kRecordCount, "record_count", kAvroLong),
                                      required_field(kFileSize, "file_size_in_bytes", kAvroLong),
                                      map_field(kColumnSizes, "column_sizes", 117, kAvroLong),
                                      map_field(kValueCounts, "value_counts", 119, kAvroLong),
                                      map_field(kNullCounts, "null_value_counts", 121, kAvroLong),
                                      map_field(kNanCounts, "nan_value_counts", 138, kAvroLong),
                                      map_field(kLowerBounds, "lower_bounds", 126, kAvroBytes),
                                      map_field(kUpperBounds, "upper_bounds", 129, kAvroBytes),
                                      optional_field(kKeyMetadata, "key_metadata", kAvroBytes),
                                      list_field(kSplitOffsets, "split_offsets", kAvroLong),
                                      list_field(kEqualityIds, "equality_ids", kAvroInt),
                                      optional_field(kSortOrderId, "sort_order_id", kAvroInt),
                                      optional_field(kReferencedDataFile, "referenced_data_file", kAvroString)};
  return record_of("manifest_entry",
                   {required_field(kStatus, "status", kAvroInt), optional_field(kSnapshotId, "snapshot_id", kAvroLong),
                    optional_field(kSequenceNumber, "sequence_number", kAvroLong),
                    optional_field(kFileSequenceNumber, "file_sequence_number", kAvroLong),
                    required_field(kDataFile, "data_file", record_of("r2", file))});
}

const std::string& manifest_list_schema() {
  using namespace field_id;
  static const std::string kSummary = record_of("r508", {required_field(kContainsNull, "contains_null", kAvroBoolean),
                                                         optional_field(kContainsNan, "contains_nan", kAvroBoolean),
                                                         optional_field(kLowerBound, "lower_bound", kAvroBytes),
                                                         optional_field(kUpperBound, "upper_bound", kAvroBytes)});
  static const std::string kSchema = record_of(
      "manifest_file",
      {required_field(kManifestPath, "manifest_path", kAvroString),
       required_field(kManifestLength, "manifest_length", kAvroLong),
       required_field(kSpecId, "partition_spec_id", kAvroInt), required_field(kManifestContent, "content", kAvroInt),
       required_field(kManifestSequenceNumber, "sequence_number", kAvroLong),
       required_field(kMinSequenceNumber, "min_sequence_number", kAvroLong),
       required_field(kAddedSnapshotId, "added_snapshot_id", kAvroLong),
       required_field(kAddedFiles, "added_files_count", kAvroInt),
       required_field(kExistingFiles, "existing_files_count", kAvroInt),
       required_field(kDeletedFiles, "deleted_files_count", kAvroInt),
       required_field(kAddedRows, "added_rows_count", kAvroLong),
       required_field(kExistingRows, "existing_rows_count", kAvroLong),
       required_field(kDeletedRows, "deleted_rows_count", kAvroLong), list_field(kPartitions, "partitions", kSummary),
       optional_field(kManifestKeyMetadata, "key_metadata", kAvroBytes)});
  return kSchema;
}

}  // namespace dipper::iceberg
