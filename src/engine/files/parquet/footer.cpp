#include "engine/files/parquet/footer.h"

#include <parquet_reader.hpp>

#include <algorithm>

#include "common/config/properties.h"
#include "engine/duck/bridge.h"
#include "engine/files/storage_files.h"

namespace dipper::engine::duck {
namespace {

using duckdb::LogicalType;
using duckdb::ParquetColumnSchema;
using duckdb::ParquetExtraTypeInfo;
using Physical = duckdb_parquet::Type;

class Footer {
 public:
  // The reader has its own copy of the metadata, since DuckDB's cache of it is off.
  Footer(const duckdb::ParquetReader& reader, bool is_exact)
      : file_(const_cast<duckdb_parquet::FileMetaData&>(*reader.GetFileMetadata())), is_exact_(is_exact) {
    for (const duckdb_parquet::KeyValue& entry : file_.key_value_metadata) notes_[entry.key] = entry.value;
  }

  StoredType prepare(ParquetColumnSchema& column) {
    StoredType stored{column.name};
    if (column.schema_type == duckdb::ParquetColumnSchemaType::COLUMN) {
      column.children.empty() ? prepare_leaf(column, stored) : prepare_parts(column, stored);
    }
    stored.type = column.type;
    return stored;
  }

 private:
  void prepare_parts(ParquetColumnSchema& column, StoredType& stored) {
    for (ParquetColumnSchema& child : column.children) stored.parts.push_back(prepare(child));
    if (column.type.id() == duckdb::LogicalTypeId::STRUCT) {
      auto fields = duckdb::StructType::GetChildTypes(column.type);
      for (std::size_t index = 0; index < fields.size(); ++index) {
        stored.parts.at(index).name = fields[index].first;
        fields[index].second = stored.parts[index].type;
      }
      column.type = LogicalType::STRUCT(std::move(fields));
    } else {
      const bool is_map = column.type.id() == duckdb::LogicalTypeId::MAP;
      column.type = is_map ? LogicalType::MAP(stored.parts[0].type) : LogicalType::LIST(stored.parts[0].type);
    }
  }

  void prepare_leaf(ParquetColumnSchema& column, StoredType& stored) {
    const bool is_int96 = column.parquet_type == Physical::INT96;
    if (is_int96 || column.type == LogicalType::TIMESTAMP_TZ || column.type == LogicalType::TIMESTAMP ||
        column.type == LogicalType::DATE) {
      describe_time(column, stored);
    }
    if (column.type == LogicalType::DOUBLE && column.type_info == ParquetExtraTypeInfo::DECIMAL_BYTE_ARRAY) {
      stored.bytes = StoredType::Bytes::WideDecimal;
      stored.scale = static_cast<int>(column.type_scale);
    }
    if (is_int96 && is_exact_) {
      stored.bytes = StoredType::Bytes::Int96;
      column.parquet_type = Physical::FIXED_LEN_BYTE_ARRAY;
      column.type_length = 12;
    }
    if (stored.bytes != StoredType::Bytes::Plain) column.type = LogicalType::BLOB;
    if (column.type_info == ParquetExtraTypeInfo::UNIT_NS && stored.is_instant) column.type = LogicalType::TIMESTAMP_NS;

    // The older pair of bounds was found by comparing signed bytes and numbers, and INT96 has no order at all.
    const bool has_no_order = is_int96 || stored.bytes != StoredType::Bytes::Plain;
    const bool is_signed = column.parquet_type != Physical::BYTE_ARRAY &&
                           column.parquet_type != Physical::FIXED_LEN_BYTE_ARRAY && !column.type.IsUnsigned();
    for (duckdb_parquet::RowGroup& group : file_.row_groups) {
      auto& known = group.columns.at(column.column_index).meta_data.statistics.__isset;
      if (has_no_order || !is_signed) known.min = known.max = false;
      if (has_no_order) known.min_value = known.max_value = false;
    }
  }

  void describe_time(const ParquetColumnSchema& column, StoredType& stored) const {
    const bool is_int96 = column.parquet_type == Physical::INT96;
    const bool is_date = column.type == LogicalType::DATE;
    // Hive and Spark write with parquet-mr, and mean an instant unless the schema says otherwise.
    const bool is_javas = file_.created_by.starts_with("parquet-mr");
    const bool is_untyped = !file_.schema.at(column.schema_index.GetIndex()).__isset.logicalType;
    stored.is_instant = is_int96 || column.type == LogicalType::TIMESTAMP_TZ || (is_javas && is_untyped && !is_date);
    if (is_int96) stored.clock = zone_in("writer.time.zone");
    if (is_int96 && !is_javas && !stored.clock) stored.clock.emplace();

    if ((!is_date && !stored.is_instant) || is_modern(column)) return;
    if (is_sparks_legacy(is_int96)) {
      stored.julian_zone = zone_in("org.apache.spark.timeZone").value_or(formats::TimeZone());
    }
    if (is_date ? find_property(notes_, "writer.date.proleptic") == "false"
                : is_int96 && notes_.contains("writer.time.zone")) {
      stored.julian_zone.emplace();
    }
  }

  /// Spark has counted by the Gregorian calendar since 3.0, and for INT96 since 3.1, unless it is told not to.
  [[nodiscard]] bool is_sparks_legacy(bool is_int96) const {
    const std::optional<std::string> version = find_property(notes_, "org.apache.spark.version");
    if (!version) {
      return notes_.contains("org.apache.spark.sql.parquet.row.metadata") && file_.created_by.starts_with("parquet-mr");
    }
    return version->starts_with("2.") || (is_int96 && version->starts_with("3.0.")) ||
           notes_.contains(is_int96 ? "org.apache.spark.legacyINT96" : "org.apache.spark.legacyDateTime");
  }

  /// Whether the statistics show no value before 1970, so that the calendar cannot matter.
  [[nodiscard]] bool is_modern(const ParquetColumnSchema& column) const {
    return column.parquet_type != Physical::INT96 &&
           std::ranges::all_of(file_.row_groups, [&](const duckdb_parquet::RowGroup& group) {
             const duckdb_parquet::Statistics& bounds = group.columns.at(column.column_index).meta_data.statistics;
             const std::string& least = bounds.__isset.min_value ? bounds.min_value : bounds.min;
             return !least.empty() && static_cast<std::int8_t>(least.back()) >= 0;
           });
  }

  [[nodiscard]] std::optional<formats::TimeZone> zone_in(std::string_view key) const {
    const std::optional<std::string> name = find_property(notes_, key);
    return name ? std::optional(formats::TimeZone::named(*name)) : std::nullopt;
  }

  duckdb_parquet::FileMetaData& file_;
  bool is_exact_;
  Properties notes_;
};

Type type_of(const StoredType& stored) {
  if (stored.type.id() == duckdb::LogicalTypeId::LIST) return Type::array(type_of(stored.parts.at(0)));
  if (stored.type.id() == duckdb::LogicalTypeId::DECIMAL) {
    return Type::decimal(duckdb::DecimalType::GetWidth(stored.type), duckdb::DecimalType::GetScale(stored.type));
  }
  if (stored.is_instant) return Kind::Instant;
  for (const Kind kind : {Kind::Boolean, Kind::TinyInt, Kind::SmallInt, Kind::Int, Kind::BigInt, Kind::Float,
                          Kind::Double, Kind::String, Kind::Binary, Kind::Date, Kind::Timestamp}) {
    if (logical_type(kind) == stored.type) return kind;
  }
  std::vector<Field> fields;
  for (const StoredType& part : stored.parts) fields.push_back({part.name, type_of(part)});
  return Type::structure(std::move(fields));
}

}  // namespace

Type column_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file, const std::string& column) {
  duckdb::ParquetReader reader(client, hand_over(std::move(file), 0), duckdb::ParquetOptions(client));
  for (const StoredType& stored : read_footer(reader, /*is_exact=*/false)) {
    if (stored.name == column) return type_of(stored);
  }
  throw Error(ErrorCode::UnknownName, "a file lacks the column " + column);
}

std::vector<StoredType> read_footer(duckdb::BaseFileReader& reader, bool is_exact) {
  auto& parquet = static_cast<duckdb::ParquetReader&>(reader);
  std::vector<StoredType> columns = Footer(parquet, is_exact).prepare(*parquet.root_schema).parts;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    columns[index].name = reader.columns[index].name;
    reader.columns[index].type = columns[index].type;
  }
  return columns;
}

}  // namespace dipper::engine::duck
