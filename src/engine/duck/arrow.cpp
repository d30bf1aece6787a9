#include "engine/arrow.h"

#include <duckdb/common/arrow/arrow_appender.hpp>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/common/arrow/arrow_wrapper.hpp>
#include <fmt/format.h>

#include "engine/duck/bridge.h"

namespace dipper::engine::duck {
namespace {

using duckdb::LogicalType;

/// DuckDB's conversions need one, but run no query on it.
duckdb::Connection& any_connection() {
  static duckdb::Connection& connection = *[] {
    duckdb::DBConfig config;
    config.options.maximum_threads = 1;
    config.options.load_extensions = false;
    duckdb::DuckDB instance(nullptr, &config);
    return new duckdb::Connection(instance);  // Another language's threads may convert until the process is gone.
  }();
  return connection;
}

duckdb::ClientProperties arrow_options() {
  duckdb::ClientProperties options;
  options.client_context = any_connection().context.get();
  return options;
}

/// It is laid out as the type that stores it, but has the names of its fields.
LogicalType shown_type(const Type& type) {
  if (type.kind == Kind::Instant) return LogicalType::TIMESTAMP_TZ;
  if (type.kind == Kind::Array) return LogicalType::LIST(shown_type(type.element()));
  if (type.kind == Kind::Map) return LogicalType::MAP(shown_type(type.key()), shown_type(type.value()));
  if (!type.is_nested()) return logical_type(type);
  const bool is_union = type.kind == Kind::Union;
  duckdb::child_list_t<LogicalType> fields;
  if (is_union) fields.emplace_back("tag", LogicalType::TINYINT);
  for (const Field& field : type.fields) {
    fields.emplace_back(is_union ? fmt::format("field{}", fields.size() - 1) : field.name, shown_type(field.type));
  }
  return LogicalType::STRUCT(std::move(fields));
}

/// DuckDB has no type that becomes Arrow's duration.
void mark_durations(const Type& type, ArrowSchema& schema) {
  if (type.kind == Kind::DayTimeInterval) schema.format = "tDu";
  ArrowSchema** child = type.kind == Kind::Map ? schema.children[0]->children : schema.children;
  if (type.kind == Kind::Union) ++child;
  for (const Field& field : type.fields) mark_durations(field.type, **child++);
}

class AppendedBatch final : public ArrowBatch {
 public:
  explicit AppendedBatch(duckdb::vector<LogicalType> types)
      : types_(std::move(types)), appender_(types_, STANDARD_VECTOR_SIZE, arrow_options(), {}) {}

  void add(std::span<const formats::ColumnReader> columns, std::size_t first, std::size_t count) override {
    duckdb::DataChunk chunk;
    for (const formats::ColumnReader& column : columns) {
      chunk.data.emplace_back(*reinterpret_cast<duckdb::Vector*>(column.vector()));
    }
    chunk.SetCapacity(first + count);
    chunk.SetCardinality(first + count);
    translated([&] { appender_.Append(chunk, first, first + count, first + count); });
  }

  void finish(ArrowArray& out) override {
    out = translated([&] { return appender_.Finalize(); });
  }

 private:
  duckdb::vector<LogicalType> types_;
  duckdb::ArrowAppender appender_;
};

void check_conversion(duckdb_error_data failure) {
  if (failure == nullptr) return;
  const std::string message = duckdb_error_data_message(failure);
  duckdb_destroy_error_data(&failure);
  throw Error(ErrorCode::InvalidArgument, "cannot read an Arrow batch: " + message);
}

}  // namespace
}  // namespace dipper::engine::duck

namespace dipper::engine {

void export_schema(const std::vector<Field>& columns, ArrowSchema& out) {
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::vector<std::string> names;
  for (const Field& column : columns) {
    types.push_back(duck::shown_type(column.type));
    names.push_back(column.name);
  }
  duckdb::ClientProperties options = duck::arrow_options();
  duck::translated([&] { duckdb::ArrowConverter::ToArrowSchema(&out, types, names, options); });
  duck::mark_durations(Type::structure(columns), out);
}

std::unique_ptr<ArrowBatch> ArrowBatch::of(const std::vector<Field>& columns) {
  return std::make_unique<duck::AppendedBatch>(duck::logical_types(columns));
}

void import_column(ArrowArray& batch, formats::ColumnWriter& into, std::size_t rows) {
  duckdb::ArrowArrayWrapper owner;
  owner.arrow_array = std::exchange(batch, {});
  if (std::cmp_not_equal(owner.arrow_array.length, rows)) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("it gave {} values for {} rows", owner.arrow_array.length, rows));
  }
  duckdb::ArrowSchemaWrapper schema;
  duckdb::ClientProperties options = duck::arrow_options();
  duckdb::ArrowConverter::ToArrowSchema(&schema.arrow_schema, {duck::logical_type(into.type())}, {"c0"}, options);

  auto* connection = reinterpret_cast<duckdb_connection>(&duck::any_connection());
  duckdb_arrow_converted_schema converted = nullptr;
  duck::check_conversion(duckdb_schema_from_arrow(connection, &schema.arrow_schema, &converted));
  duckdb_data_chunk made = nullptr;
  duckdb_error_data failure = duckdb_data_chunk_from_arrow(connection, &owner.arrow_array, converted, &made);
  duckdb_destroy_arrow_converted_schema(&converted);
  duck::check_conversion(failure);
  const std::unique_ptr<duckdb::DataChunk> chunk(reinterpret_cast<duckdb::DataChunk*>(made));
  const formats::ColumnReader column = duck::reader_of(chunk->data[0], into.type(), rows);
  for (std::size_t row = 0; row < rows; ++row) into.set_value(row, column.value(row));
}

}  // namespace dipper::engine
