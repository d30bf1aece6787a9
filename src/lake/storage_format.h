#pragma once

#include <span>
#include <string_view>

/// Hive's words for the file formats that Dipper reads. DDL and the metastore name a format with these words.
namespace dipper::lake {

inline constexpr std::string_view kParquetSerde = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";
inline constexpr std::string_view kDelimitedSerde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
inline constexpr std::string_view kCsvSerde = "org.apache.hadoop.hive.serde2.OpenCSVSerde";
inline constexpr std::string_view kJsonSerde = "org.apache.hadoop.hive.serde2.JsonSerDe";
inline constexpr std::string_view kHcatalogJsonSerde = "org.apache.hive.hcatalog.data.JsonSerDe";
inline constexpr std::string_view kAvroSerde = "org.apache.hadoop.hive.serde2.avro.AvroSerDe";
/// SequenceFiles hold rows of any text SerDe, so only a table's input format tells them from lines of text.
inline constexpr std::string_view kSequenceInputFormat = "org.apache.hadoop.mapred.SequenceFileInputFormat";
/// The property by which a table's input format reaches its reader, as in Hive.
inline constexpr const char* kInputFormatKey = "file.inputformat";
/// For a table whose statement names no format and no location, and for the tables that Dipper makes itself.
inline constexpr std::string_view kDefaultSerde = kParquetSerde;

struct StorageFormat {
  /// The word after STORED AS.
  std::string_view stored_as;
  /// What a message calls the format, as in "a text table".
  std::string_view title;
  /// Other words for the format, and the last parts of other input formats' class names, with `|` between.
  std::string_view synonyms;
  std::string_view input_format;
  std::string_view output_format;
  /// The first SerDe is the default. A format with several SerDes takes a ROW FORMAT clause.
  std::span<const std::string_view> serdes;
  /// Spark's name for the format, if Dipper reads Spark's own tables of the format.
  std::string_view spark_provider;

  [[nodiscard]] bool takes_row_format() const { return serdes.size() > 1; }
};

std::span<const StorageFormat> storage_formats();
/// The format of files with this SerDe. As in Hive, a SerDe that no format lists reads lines of text.
const StorageFormat& storage_format_of(std::string_view serde);
/// The same for a table that may record its input format.
const StorageFormat& storage_format_of(std::string_view serde, std::string_view input_format);
/// The format that STORED AS or INPUTFORMAT names, in any letter case, or null.
const StorageFormat* find_storage_format(std::string_view stored_as);

}  // namespace dipper::lake
