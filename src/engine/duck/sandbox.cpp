#include "engine/sandbox.h"

#include <duckdb.hpp>
#include <duckdb/main/extension_helper.hpp>
#include <fmt/format.h>

#include <thread>

#include "common/config/duration.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"

namespace dipper::engine::sandbox {
namespace {

constexpr std::size_t kSandboxBytes = std::size_t{256} << 20;

duckdb::DuckDB open_sandbox() {
  duckdb::DBConfig config;
  config.options.maximum_threads = 1;
  config.options.maximum_memory = kSandboxBytes;
  config.options.use_temporary_directory = false;
  config.options.load_extensions = false;
  for (const char* option : {"autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"}) {
    config.SetOptionByName(option, duckdb::Value::BOOLEAN(false));
  }
  config.SetOptionByName("lock_configuration", duckdb::Value::BOOLEAN(true));
  duckdb::DuckDB database(nullptr, &config);
  duckdb::ExtensionHelper::LoadExtension(database, "core_functions");
  return database;
}

template <typename Outcome>
Outcome unless_failed(Outcome outcome) {
  if (outcome->HasError()) outcome->GetErrorObject().Throw();
  return outcome;
}

duckdb::Value text_or_null(const std::optional<std::string>& text) {
  return text ? duckdb::Value(utf8::repair(*text)) : duckdb::Value(duckdb::LogicalType::VARCHAR);
}

Kind answer_kind(const duckdb::LogicalType& type) {
  using Id = duckdb::LogicalTypeId;
  if (type.id() == Id::BOOLEAN) return Kind::Boolean;
  if (type.id() == Id::TINYINT || type.id() == Id::SMALLINT) return Kind::SmallInt;
  if (type.id() == Id::INTEGER) return Kind::Int;
  if (type.IsIntegral()) return Kind::BigInt;
  return type.IsFloating() ? Kind::Double : Kind::String;
}

std::string answer_text(const duckdb::Value& value) {
  if (value.IsNull() || value.type().id() != duckdb::LogicalTypeId::LIST) return value.ToString();
  std::vector<std::string> items;
  for (const duckdb::Value& item : duckdb::ListValue::GetChildren(value)) items.push_back(answer_text(item));
  return "{" + join(items, ",") + "}";
}

Value answer_value(const duckdb::Value& value, Kind kind) {
  if (value.IsNull()) return {};
  if (kind == Kind::String) return Value::of_text(answer_text(value));
  return kind == Kind::Double ? Value::of_real(value.GetValue<double>())
                              : Value::of_integer(value.GetValue<std::int64_t>());
}

Answer answer_of(duckdb::QueryResult& result) {
  Answer answer;
  for (const duckdb::LogicalType& type : result.types) {
    answer.columns.push_back({result.names[answer.columns.size()], answer_kind(type)});
  }
  std::size_t bytes = 0;
  for (auto chunk = result.Fetch(); chunk && chunk->size() > 0; chunk = result.Fetch()) {
    for (duckdb::idx_t row = 0; row < chunk->size(); ++row) {
      std::vector<Value>& values = answer.rows.emplace_back();
      for (const Field& column : answer.columns) {
        const Value& value = values.emplace_back(answer_value(chunk->GetValue(values.size(), row), column.type.kind));
        bytes += sizeof value + (column.type.is_text() && !value.is_null() ? value.text().size() : 0);
      }
      if (bytes > kSandboxBytes) {
        throw Error(ErrorCode::LimitExceeded, "a catalog query's result is larger than 256 MiB");
      }
    }
  }
  unless_failed(&result);
  return answer;
}

}  // namespace

Answer query(std::string_view setup, const std::vector<TableRows>& tables, const std::string& select,
             const Row& parameters, const Cancellation& cancellation) try {
  duckdb::DuckDB database = open_sandbox();
  duckdb::Connection connection(database);
  const auto made = connection.Query(fmt::format("BEGIN; {}; COMMIT", setup));
  for (duckdb::QueryResult* each = made.get(); each != nullptr; each = each->next.get()) unless_failed(each);
  for (const auto& [table, rows] : tables) {
    duckdb::Appender appender(connection, table);
    for (const Row& row : rows) {
      appender.BeginRow();
      for (const std::optional<std::string>& text : row) appender.Append(text_or_null(text));
      appender.EndRow();
    }
    appender.Close();
  }

  const std::jthread watcher([&](const std::stop_token& stop) {
    do {
      if (cancellation.requested()) connection.Interrupt();
    } while (sleep_unless_stopped(std::chrono::milliseconds(50), stop));
  });
  auto statements = connection.ExtractStatements(select);
  if (statements.size() != 1 || statements[0]->type != duckdb::StatementType::SELECT_STATEMENT) {
    throw Error(ErrorCode::Unsupported, "PostgreSQL's catalog can only be read");
  }
  const auto prepared = unless_failed(connection.Prepare(std::move(statements[0])));
  duckdb::vector<duckdb::Value> values;
  for (const std::optional<std::string>& text : parameters) values.push_back(text_or_null(text));
  return answer_of(*unless_failed(prepared->Execute(values, /*allow_stream_result=*/true)));
} catch (const duckdb::Exception& failure) {
  cancellation.check();
  throw Error(ErrorCode::Unsupported,
              "the catalog cannot answer this query: " + duck::reason_of(duckdb::ErrorData(failure)),
              Hint{"only a part of PostgreSQL's catalog is here; SHOW TABLES and DESCRIBE always work"});
}

}  // namespace dipper::engine::sandbox
