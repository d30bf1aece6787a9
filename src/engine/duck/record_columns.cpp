// Decodes a key and a value as a Kafka table would if they were a record of its topic.
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include <numeric>

#include "common/buffer.h"
#include "engine/duck/bridge.h"
#include "scan/row_builder.h"

namespace dipper::engine::duck {
namespace {

using duckdb::LogicalType;

const scan::Table& table_of(duckdb::ClientContext& client, const duckdb::Expression& index) {
  const auto topic = duckdb::ExpressionExecutor::EvaluateScalar(client, index).GetValue<std::uint64_t>();
  return *RunningJob::of(client).job.query.topics.at(topic).table;
}

std::vector<std::size_t> declared_columns(const scan::Table& table) {
  std::vector<std::size_t> columns(table.declared_count());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

struct Decoding final : duckdb::FunctionLocalState {
  Decoding(const scan::Table& of, const Cancellation& cancellation)
      : table(of), rows(of, declared_columns(of), cancellation) {}

  const scan::Table& table;
  scan::RowBuilder rows;
  /// A decoder needs the padding after these.
  Buffer key;
  Buffer value;
};

std::optional<std::string_view> padded(const formats::ColumnReader& column, std::size_t row, Buffer& buffer) {
  if (column.is_null(row)) return std::nullopt;
  buffer.assign(column.text(row));
  return buffer.view();
}

void decode(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  auto& own = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<Decoding>();
  const Type bytes = Kind::Binary;
  std::vector<duckdb::Vector> inputs(arguments.data.begin(), arguments.data.end());
  const formats::ColumnReader keys = reader_of(inputs[1], bytes, arguments.size());
  const formats::ColumnReader values = reader_of(inputs[2], bytes, arguments.size());
  std::vector<formats::ColumnWriter> writers;
  for (const auto& field : duckdb::StructVector::GetEntries(result)) {
    writers.push_back(writer_of(*field, own.table.columns()[writers.size()].type));
  }
  own.rows.begin(writers);
  for (std::size_t row = 0; row < arguments.size(); ++row) {
    const kafka::Record record{
        .offset = -1, .key = padded(keys, row, own.key), .value = padded(values, row, own.value)};
    guarded([&] { own.rows.add(-1, {&record, 1}); });
    if (own.rows.size() > row) continue;
    own.rows.add(-1, std::array<kafka::Record, 1>());
    duckdb::FlatVector::SetNull(result, row, true);
  }
  if (arguments.AllConstant()) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

}  // namespace

void register_record_columns(duckdb::ExtensionLoader& loader) {
  duckdb::ScalarFunction function(kRecordColumns, {LogicalType::BIGINT, LogicalType::BLOB, LogicalType::BLOB},
                                  LogicalType::ANY, decode);
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  function.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  function.bind = [](duckdb::ClientContext& client, duckdb::ScalarFunction& bound,
                     duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
    bound.return_type = logical_type(Type::structure(table_of(client, *arguments[0]).definition().columns));
    return duckdb::unique_ptr<duckdb::FunctionData>();
  };
  function.init_local_state = [](duckdb::ExpressionState& state, const duckdb::BoundFunctionExpression& call,
                                 duckdb::FunctionData* /*data*/) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
    duckdb::ClientContext& client = state.GetContext();
    return guarded([&] {
      return duckdb::make_uniq<Decoding>(table_of(client, *call.children[0]),
                                         RunningJob::of(client).job.context->cancellation());
    });
  };
  loader.RegisterFunction(std::move(function));
}

}  // namespace dipper::engine::duck
