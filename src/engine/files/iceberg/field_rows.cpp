#include "engine/files/iceberg/field_rows.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "engine/duck/bridge.h"
#include "engine/files/iceberg/fields.h"
#include "engine/files/parquet/blame.h"
#include "engine/files/parquet/reader/open.h"
#include "engine/files/parquet/reshape.h"
#include "iceberg/files.h"

namespace dipper::engine::duck {
namespace {

/// Where one column's values come from: a place among the reader's columns, or else a constant.
struct ColumnSource {
  std::optional<Reshape> reshape;
  std::size_t place = 0;
  duckdb::Value constant = duckdb::Value();
};

void read_open_file(duckdb::ClientContext& client, const FieldMatching& matching, duckdb::BaseFileReader& reader,
                    const std::string& path, const std::vector<iceberg::NestedField>& fields,
                    const std::function<void(formats::RowsView)>& visit, const std::string& only_text) {
  std::vector<Field> columns;
  std::vector<ColumnSource> sources;
  for (const iceberg::NestedField& field : fields) {
    const Field& column = columns.emplace_back(Field{field.name, iceberg::hive_type(field)});
    const std::optional<std::size_t> stored = matching.find(field);
    if (!stored) {
      sources.push_back({.constant = matching.constant(field)});
      continue;
    }
    StoredType found = prepare_column(reader, *stored, {.on_repair = [] {}});
    matching.restate(found, field);
    const auto declared = std::make_shared<const DeclaredColumn>("", column, path);
    sources.push_back({Reshape::for_reading(found, column.type, {.declared = declared}), reader.column_ids.size()});
    if (!sources.back().reshape) {
      throw iceberg::damaged("file", path,
                             fmt::format("its field {} is no {}", excerpt(field.name), field.type.name()));
    }
    reader.column_ids.emplace_back(*stored);
    reader.column_indexes.emplace_back(*stored);
    if (sources.size() == 1 && !only_text.empty() && found.type == duckdb::LogicalType::VARCHAR) {
      skip_groups_without(reader, *stored, only_text);
    }
  }
  duckdb::DataChunk rows;
  rows.Initialize(client, logical_types(columns));
  read_chunks(client, reader, [&](duckdb::DataChunk& stored) {
    rows.Reset();
    std::vector<formats::ColumnReader> readers;
    for (const ColumnSource& source : sources) {
      duckdb::Vector& vector = rows.data[readers.size()];
      source.reshape ? source.reshape->apply(stored.data[source.place], vector, stored.size())
                     : vector.Reference(source.constant);
      readers.push_back(reader_of(vector, columns[readers.size()].type, stored.size()));
    }
    visit({readers, stored.size()});
  });
}

}  // namespace

void require_row_count(const iceberg::ContentFile& file, duckdb::BaseFileReader& reader) {
  const std::uint64_t rows = row_count(reader);
  if (std::cmp_equal(rows, file.records)) return;
  throw iceberg::damaged("file", file.location,
                         fmt::format("it has {} rows, and its manifest says {}", rows, file.records));
}

void read_fields(duckdb::ClientContext& client, const iceberg::TableScan& scan, const iceberg::ContentFile& file,
                 const std::vector<iceberg::NestedField>& fields, const std::function<void(formats::RowsView)>& visit,
                 const std::string& only_text) {
  const std::string path = iceberg::printable_location(file.location);
  blaming([&] { return BlamedFile{path, true}; },
          [&] {
            const duckdb::shared_ptr<duckdb::BaseFileReader> reader = open_parquet(client, scan.open(file), 0, path);
            require_row_count(file, *reader);
            read_open_file(client, FieldMatching(scan, file, *reader), *reader, path, fields, visit, only_text);
          });
}

}  // namespace dipper::engine::duck
