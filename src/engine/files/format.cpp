// The registry of file formats.
#include "engine/files/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "engine/files/avro/format.h"
#include "engine/files/orc/format.h"
#include "engine/files/parquet/format.h"
#include "engine/files/text/format.h"
#include "lake/partition_format.h"

namespace dipper::engine {

std::span<const FileFormat* const> file_formats() {
  static const std::array kFormats{&duck::parquet_format(), &duck::text_format(), &duck::orc_format(),
                                   &duck::avro_format()};
  return kFormats;
}

const FileFormat& file_format(std::string_view serde) {
  return **std::ranges::find(file_formats(), lake::storage_format_of(serde).stored_as,
                             [](const FileFormat* format) { return format->traits().stored_as; });
}

Type FileFormat::stored_type(duckdb::ClientContext& /*client*/, std::unique_ptr<storage::Reader> /*file*/,
                             const std::string& /*column*/) const {
  throw Error(ErrorCode::Unsupported, fmt::format("files STORED AS {} record no types", traits_.stored_as));
}

std::vector<Field> FileFormat::columns_in(duckdb::ClientContext& /*client*/, std::unique_ptr<storage::Reader> /*file*/,
                                          const std::string& path) const {
  throw Error(ErrorCode::Unsupported, fmt::format("{}: files STORED AS {} have no schema", path, traits_.stored_as));
}

std::shared_ptr<const lake::Layout> layout_of(lake::Definition definition) {
  std::vector<Field> columns = file_format(definition.serde).columns(definition);
  return std::make_shared<lake::Layout>(std::move(definition), std::move(columns));
}

std::string choose_serde(const hiveql::FileFormat& clauses, bool has_location, bool external,
                         const NoticeSink& notice) {
  const std::string stored_as = lower(clauses.stored_as);
  if (stored_as.empty() && !clauses.serde.empty()) return clauses.serde;
  if (stored_as.empty()) {
    return std::string(clauses.delimited || has_location ? lake::kDelimitedSerde : lake::kDefaultSerde);
  }
  if (stored_as == "jsonfile") return std::string(lake::kJsonSerde);
  const lake::StorageFormat* format = lake::find_storage_format(stored_as);
  const bool says_rcfile = stored_as == "rcfile" || stored_as.ends_with(".rcfileinputformat");
  if (says_rcfile || (format != nullptr && format->input_format == lake::kSequenceInputFormat)) {
    const char* name = says_rcfile ? "RCFile" : "SequenceFile";
    if (external) {
      throw Error(ErrorCode::Unsupported,
                  fmt::format("Dipper cannot {} {}", says_rcfile ? "read or write" : "write", name),
                  Hint{"use STORED AS PARQUET, and have Hive or Spark convert any files to that"});
    }
    notice(fmt::format("Dipper writes no {}, so the table is stored as Parquet", name));
    return std::string(lake::kDefaultSerde);
  }
  if (format != nullptr) {
    if (clauses.serde.empty()) return std::string(format->serdes[0]);
    if (format->takes_row_format() || clauses.serde == format->serdes[0]) return clauses.serde;
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} table takes no other SerDe", lake::with_article(*format)),
                Hint{"leave out ROW FORMAT"});
  }
  throw Error(ErrorCode::Unsupported, fmt::format("the format {} is not supported", excerpt(clauses.stored_as)),
              Hint{"use STORED AS PARQUET, ORC, AVRO or TEXTFILE, and convert any files to that"});
}

}  // namespace dipper::engine
