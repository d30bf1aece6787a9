#include "engine/duck/bridge.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/text/regex.h"
#include "formats/vectors/batch.h"

namespace dipper::engine::duck {
namespace {

/// DuckDB's own flattening would copy every text's bytes.
void flatten_texts(duckdb::Vector& coded, std::size_t rows) {
  duckdb::UnifiedVectorFormat source;
  coded.ToUnifiedFormat(rows, source);
  const auto* const texts = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(source);
  duckdb::Vector flat(coded.GetType(), std::max<idx_t>(rows, STANDARD_VECTOR_SIZE));
  auto* const gathered = duckdb::FlatVector::GetData<duckdb::string_t>(flat);
  for (std::size_t row = 0; row < rows; ++row) gathered[row] = texts[source.sel->get_index(row)];
  if (!source.validity.AllValid()) duckdb::FlatVector::Validity(flat).CopySel(source.validity, *source.sel, 0, 0, rows);
  duckdb::StringVector::AddHeapReference(flat, coded);
  coded.Reference(flat);
}

void flatten_deeply(duckdb::Vector& vector, std::size_t rows) {
  const duckdb::PhysicalType layout = vector.GetType().InternalType();
  if (layout == duckdb::PhysicalType::VARCHAR && vector.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR) {
    return flatten_texts(vector, rows);
  }
  vector.Flatten(rows);
  if (layout == duckdb::PhysicalType::LIST) {
    flatten_deeply(duckdb::ListVector::GetEntry(vector), duckdb::ListVector::GetListSize(vector));
  }
  if (layout != duckdb::PhysicalType::STRUCT) return;
  for (const auto& field : duckdb::StructVector::GetEntries(vector)) flatten_deeply(*field, rows);
}

/// One of DuckDB's messages, and how to say it to a Hive user. `$1` is a group of the pattern.
struct Rewording {
  std::string_view pattern;
  ErrorCode code;
  std::string_view message;
  std::string_view hint;
};

constexpr std::string_view kWiden = "CAST to a wider type, such as BIGINT, DECIMAL or DOUBLE";
constexpr auto kRewordings = std::to_array<Rewording>({
    {R"(Overflow in \w+ of INT8 \((.*)\).*)", ErrorCode::Overflow, "$1 overflows the type tinyint", kWiden},
    {R"(Overflow in \w+ of INT16 \((.*)\).*)", ErrorCode::Overflow, "$1 overflows the type smallint", kWiden},
    {R"(Overflow in \w+ of INT32 \((.*)\).*)", ErrorCode::Overflow, "$1 overflows the type int", kWiden},
    {R"(Overflow in \w+ of INT64 \((.*)\).*)", ErrorCode::Overflow, "$1 overflows the type bigint", kWiden},
    {R"(Type INT128 with value (\S+) can't be cast.*)", ErrorCode::Overflow, "the sum $1 overflows the type bigint",
     kWiden},
    {R"(.*(Overflow|out of range).*)", ErrorCode::Overflow, "a number overflows its type", kWiden},
    {R"(More than one row returned by a subquery.*)", ErrorCode::InvalidArgument,
     "a subquery that stands for one value gave several rows", "aggregate it, or use IN"},
    {R"(Argument for ntile.*)", ErrorCode::InvalidArgument, "ntile needs a positive number of groups", ""},
    {R"(QUALIFY clause.*|at least one window.*)", ErrorCode::InvalidArgument, "QUALIFY needs a window function",
     "use WHERE"},
    {R"(Cannot perform non-inner join on (subquery|correlated).*)", ErrorCode::Unsupported,
     "the ON of an outer join cannot hold this subquery", "move it into a FROM clause"},
    {R"(Max expression depth.*|memory exhausted.*)", ErrorCode::LimitExceeded, "the query is nested too deeply",
     "store a part of it in a temporary table"},
});

/// The accounts that the thread charged before each of the tasks that it is running. One task can run another.
thread_local std::vector<memory::Account*> accounts_before;

}  // namespace

void RunningJob::OnTaskStart(duckdb::ClientContext& /*client*/) {
  accounts_before.push_back(memory::switch_account(account));
}

void RunningJob::OnTaskStop(duckdb::ClientContext& /*client*/) {
  memory::switch_account(accounts_before.back());
  accounts_before.pop_back();
}

bool RunningJob::is_in_task() { return !accounts_before.empty(); }

duckdb::LogicalType logical_type(const Type& type) {
  return *reinterpret_cast<duckdb::LogicalType*>(formats::storage_type(type).get());
}

duckdb::vector<duckdb::LogicalType> logical_types(const std::vector<Field>& columns) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const Field& column : columns) types.push_back(logical_type(column.type));
  return types;
}

formats::ColumnReader reader_of(duckdb::Vector& vector, const Type& type, std::size_t rows) {
  const bool constant = vector.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR && !type.is_nested();
  if (!constant) flatten_deeply(vector, rows);
  return {reinterpret_cast<duckdb_vector>(&vector), type, constant};
}

duckdb::virtual_column_map_t empty_column(duckdb::ClientContext& /*client*/,
                                          duckdb::optional_ptr<duckdb::FunctionData> /*data*/) {
  duckdb::virtual_column_map_t columns;
  columns.emplace(duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", duckdb::LogicalType::BOOLEAN));
  return columns;
}

void throw_through_duckdb(const Error& error) {
  const std::string message = utf8::repair(error.what());
  throw duckdb::Exception({{"dipper_code", std::to_string(static_cast<int>(error.code()))},
                           {"dipper_message", message},
                           {"dipper_hint", utf8::repair(error.hint())}},
                          duckdb::ExceptionType::IO, message);
}

std::string reason_of(const duckdb::ErrorData& failure) { return utf8::repair(first_line(failure.RawMessage())); }

Error to_error(const duckdb::ErrorData& failure) {
  const auto& extra = failure.ExtraInfo();
  if (is_dippers(failure)) {
    return {static_cast<ErrorCode>(std::stoi(extra.at("dipper_code"))), extra.at("dipper_message"),
            Hint{extra.at("dipper_hint")}};
  }
  if (failure.Type() == duckdb::ExceptionType::INTERRUPT) return {ErrorCode::Cancelled, "the statement was cancelled"};
  if (failure.Type() == duckdb::ExceptionType::OUT_OF_MEMORY) {
    return {ErrorCode::OutOfMemory, "the query needs more memory than it may use",
            Hint{"raise --memory-limit, lower --threads, or free disk space in the home folder"}};
  }
  const std::string reason = reason_of(failure);
  for (const Rewording& known : kRewordings) {
    formats::Regex pattern(fmt::format("^(?:{})$", known.pattern));
    if (pattern.find(reason)) {
      return {known.code, pattern.replace_all(reason, known.message), Hint{std::string(known.hint)}};
    }
  }
  if (failure.Type() == duckdb::ExceptionType::IO) return {ErrorCode::Storage, reason};
  return {ErrorCode::Internal, "the engine cannot run this query: " + reason,
          Hint{"please report it, with the statement"}};
}

}  // namespace dipper::engine::duck
