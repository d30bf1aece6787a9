#include "engine/files/parquet/footer.h"

#include <fmt/format.h>
#include <reader/string_column_reader.hpp>

#include <algorithm>

#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"
#include "engine/files/parquet/reader/file_reader.h"
#include "engine/files/parquet/reader/metadata.h"
#include "engine/files/parquet/reader/open.h"

namespace dipper::engine::duck {
namespace {

using duckdb::LogicalType;
using duckdb::ParquetColumnSchema;
using duckdb::ParquetExtraTypeInfo;
using Physical = duckdb_parquet::Type;

const duckdb_parquet::SchemaElement& element_of(const duckdb_parquet::FileMetaData& file,
                                                const ParquetColumnSchema& field) {
  const auto& index = field.parent_schema_index.IsValid() ? field.parent_schema_index : field.schema_index;
  return file.schema.at(index.GetIndex());
}

/// The reader renames a field whose name differs from an earlier one only in letter case.
const std::string& name_in(const duckdb_parquet::FileMetaData& file, const ParquetColumnSchema& field) {
  return element_of(file, field).name;
}

std::optional<std::int32_t> id_in(const duckdb_parquet::FileMetaData& file, const ParquetColumnSchema& field) {
  const duckdb_parquet::SchemaElement& element = element_of(file, field);
  return element.__isset.field_id ? std::optional(element.field_id) : std::nullopt;
}

bool is_list_or_map(const duckdb_parquet::SchemaElement& group) {
  return group.__isset.converted_type && (group.converted_type == duckdb_parquet::ConvertedType::LIST ||
                                          group.converted_type == duckdb_parquet::ConvertedType::MAP);
}

/// Prepares one column and its parts.
class Footer {
 public:
  Footer(FileReader& reader, const ParquetColumnSchema& column, const Demands& demands)
      : reader_(reader), file_(reader.footer()), name_(name_in(file_, column)), demands_(demands) {}

  [[nodiscard]] bool has_text() const { return has_text_; }

  StoredType prepare(ParquetColumnSchema& column) {
    StoredType stored{.name = name_in(file_, column), .field_id = id_in(file_, column)};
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
      for (std::size_t index = 0; index < fields.size(); ++index) fields[index].second = stored.parts.at(index).type;
      column.type = LogicalType::STRUCT(std::move(fields));
    } else {
      const bool is_map = column.type.id() == duckdb::LogicalTypeId::MAP;
      column.type = is_map ? LogicalType::MAP(stored.parts[0].type) : LogicalType::LIST(stored.parts[0].type);
      if (!is_map) describe_item(column.schema_index.GetIndex(), stored.parts[0]);
    }
  }

  /// `repeated` is the index of the schema's element that repeats.
  void describe_item(std::size_t repeated, StoredType& item) const {
    const duckdb_parquet::SchemaElement& group = file_.schema.at(repeated);
    if (group.num_children != 1 || is_list_or_map(group)) return;
    const duckdb_parquet::SchemaElement& list = file_.schema.at(repeated - 1);
    const duckdb_parquet::SchemaElement& field = file_.schema.at(repeated + 1);
    item.only_field = field.name;
    item.is_group_the_item = !is_list_or_map(list) || group.name == "array" || group.name == list.name + "_tuple" ||
                             field.repetition_type == duckdb_parquet::FieldRepetitionType::REPEATED;
  }

  void refuse_unreadable(const ParquetColumnSchema& column) const {
    for (const duckdb_parquet::RowGroup& group : file_.row_groups) {
      if (const std::optional<std::string> feature = unreadable_feature(group.columns.at(column.column_index))) {
        throw lacking_feature(fmt::format("the column `{}` in {}", utf8::repair(name_), reader_.path()), *feature);
      }
    }
  }

  void prepare_leaf(ParquetColumnSchema& column, StoredType& stored) {
    refuse_unreadable(column);
    reader_.unpack_as_needed(column);
    if (column.type == LogicalType::VARCHAR && !demands_.on_repair) column.type = LogicalType::BLOB;
    has_text_ = has_text_ || column.type == LogicalType::VARCHAR;
    const bool is_int96 = column.parquet_type == Physical::INT96;
    if (is_int96 || column.type == LogicalType::TIMESTAMP_TZ || column.type == LogicalType::TIMESTAMP ||
        column.type == LogicalType::DATE) {
      describe_time(column, stored);
    }
    if (column.type == LogicalType::DOUBLE && column.type_info == ParquetExtraTypeInfo::DECIMAL_BYTE_ARRAY) {
      stored.bytes = StoredType::Bytes::WideDecimal;
      stored.scale = static_cast<int>(column.type_scale);
    }
    if (is_int96 && demands_.is_exact) {
      stored.bytes = StoredType::Bytes::Int96;
      column.parquet_type = Physical::FIXED_LEN_BYTE_ARRAY;
      column.type_length = 12;
    }
    if (stored.bytes != StoredType::Bytes::Plain) column.type = LogicalType::BLOB;
    if (column.type_info == ParquetExtraTypeInfo::UNIT_NS && stored.is_instant) column.type = LogicalType::TIMESTAMP_NS;
    drop_doubtful_bounds(column, /*has_no_order=*/is_int96 || stored.bytes != StoredType::Bytes::Plain);
  }

  void drop_doubtful_bounds(const ParquetColumnSchema& column, bool has_no_order) {
    // Repairing a string changes its place in the order.
    const auto is_kept = [is_text = column.type == LogicalType::VARCHAR](const std::string& bound) {
      return duckdb::StringColumnReader::IsValid(bound, is_text);
    };
    // The older pair of bounds was found by comparing signed bytes and numbers.
    const bool is_signed = column.parquet_type != Physical::BYTE_ARRAY &&
                           column.parquet_type != Physical::FIXED_LEN_BYTE_ARRAY && !column.type.IsUnsigned();
    for (duckdb_parquet::RowGroup& group : file_.row_groups) {
      duckdb_parquet::Statistics& bounds = group.columns.at(column.column_index).meta_data.statistics;
      auto& known = bounds.__isset;
      if (has_no_order || !is_signed) known.min = known.max = false;
      if (has_no_order || !is_kept(bounds.min_value) || !is_kept(bounds.max_value)) {
        known.min_value = known.max_value = false;
      }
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
    if (is_date ? note("writer.date.proleptic") == "false" : is_int96 && note("writer.time.zone").has_value()) {
      stored.julian_zone.emplace();
    }
  }

  /// Spark has counted by the Gregorian calendar since 3.0, and for INT96 since 3.1, unless it is told not to.
  [[nodiscard]] bool is_sparks_legacy(bool is_int96) const {
    const std::optional<std::string_view> version = note("org.apache.spark.version");
    if (!version) {
      return note("org.apache.spark.sql.parquet.row.metadata") && file_.created_by.starts_with("parquet-mr");
    }
    return version->starts_with("2.") || (is_int96 && version->starts_with("3.0.")) ||
           note(is_int96 ? "org.apache.spark.legacyINT96" : "org.apache.spark.legacyDateTime");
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
    const std::optional<std::string_view> name = note(key);
    return name ? std::optional(formats::TimeZone::named(std::string(*name))) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string_view> note(std::string_view key) const {
    const auto found = std::ranges::find(file_.key_value_metadata, key, &duckdb_parquet::KeyValue::key);
    return found == file_.key_value_metadata.end() ? std::nullopt : std::optional<std::string_view>(found->value);
  }

  FileReader& reader_;
  duckdb_parquet::FileMetaData& file_;
  const std::string& name_;
  const Demands& demands_;
  bool has_text_ = false;
};

}  // namespace

std::vector<std::string> stored_names(duckdb::BaseFileReader& reader) {
  auto& file = static_cast<FileReader&>(reader);
  std::vector<std::string> names;
  for (const ParquetColumnSchema& column : file.root_schema->children) names.push_back(name_in(file.footer(), column));
  return names;
}

std::vector<std::optional<std::int32_t>> stored_ids(duckdb::BaseFileReader& reader) {
  auto& file = static_cast<FileReader&>(reader);
  std::vector<std::optional<std::int32_t>> ids;
  for (const ParquetColumnSchema& column : file.root_schema->children) ids.push_back(id_in(file.footer(), column));
  return ids;
}

bool has_rows(duckdb::BaseFileReader& reader) { return static_cast<FileReader&>(reader).NumRows() > 0; }

StoredType prepare_column(duckdb::BaseFileReader& reader, std::size_t column, Demands demands) {
  auto& file = static_cast<FileReader&>(reader);
  ParquetColumnSchema& schema = file.root_schema->children.at(column);
  Footer footer(file, schema, demands);
  StoredType stored = footer.prepare(schema);
  reader.columns[column].type = stored.type;
  if (footer.has_text()) file.repair_text(column, std::move(demands.on_repair));
  return stored;
}

}  // namespace dipper::engine::duck
