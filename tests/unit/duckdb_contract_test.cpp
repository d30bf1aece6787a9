// What Dipper relies on in DuckDB and DuckDB does not promise. Each test's comment names the code that would break.
#include <duckdb.hpp>
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <atomic>

#include "engine/duck/barriers.h"
#include "engine/duck/bridge.h"
#include "engine/duck/instance.h"
#include "engine/duck/topic_scan.h"
#include "engine/files/format.h"
#include "engine/translation.h"

namespace dipper::engine::duck {
namespace {

/// The rows, with a space between all values, or the kind of failure.
std::string answer_of(duckdb::Connection& connection, const std::string& sql) {
  const auto result = connection.Query(sql);
  if (result->HasError()) return duckdb::Exception::ExceptionTypeToString(result->GetErrorType()) + " error";
  std::string text;
  for (idx_t row = 0; row < result->RowCount(); ++row) {
    for (idx_t at = 0; at < result->ColumnCount(); ++at) text += " " + result->GetValue(at, row).ToString();
  }
  return text.empty() ? text : text.substr(1);
}

class DuckContract : public testing::Test {
 protected:
  std::string answer(const std::string& sql) { return answer_of(connection, sql); }
  static std::string text_of(const duckdb::LogicalOperator& step) { return step.ToString(duckdb::ExplainFormat::JSON); }

  duckdb::DuckDB database{nullptr};
  duckdb::Connection connection{database};
};

/// Row 2 is hidden. `peek` fails on it, but is not declared to fail, so DuckDB is free to move it.
class DuckBarrier : public DuckContract {
 protected:
  static constexpr const char* kByFilter = "SELECT * FROM t WHERE id % 2 = 1";
  static constexpr const char* kByJoin = "SELECT * FROM t ANTI JOIN hidden USING (id)";

  void SetUp() override {
    ASSERT_EQ(answer("CREATE TABLE t AS SELECT i::INT AS id, if(i = 2, 'secret', i::TEXT) AS word, {'f': word} AS s "
                     "FROM range(1, 4) r(i); CREATE TABLE hidden AS SELECT 2 AS id; CREATE TABLE u AS SELECT 3 AS n"),
              "1");
    connection.CreateScalarFunction<int, int>(
        "peek", +[](int id) { return id == 2 ? throw duckdb::InvalidInputException("row 2 was seen") : id; });
  }

  static std::string barred(const char* rows) { return fmt::format("(FROM ({}) LIMIT {})", rows, kBarrierLimit); }

  template <typename Test>
  static duckdb::LogicalOperator* first_step(duckdb::LogicalOperator& step, Test test) {
    if (test(step)) return &step;
    for (const auto& child : step.children) {
      if (auto* found = first_step(*child, test)) return found;
    }
    return nullptr;
  }

  /// The query's `{}` stands for the guarded table, and `mark` is how the plan shows the reader's expression.
  void expect_above(const char* query, const char* mark, const char* rows) {
    for (const char* policy : {kByFilter, kByJoin}) {
      const std::string sql = fmt::format(fmt::runtime(query), barred(policy));
      SCOPED_TRACE(sql);
      const Plan plan = connection.ExtractPlan(sql);
      const duckdb::LogicalOperator* barrier = first_step(*plan, is_barrier);
      ASSERT_NE(barrier, nullptr) << text_of(*plan);
      EXPECT_NE(text_of(*plan).find(mark), std::string::npos) << text_of(*plan);
      EXPECT_EQ(text_of(*barrier).find(mark), std::string::npos) << text_of(*plan);
      EXPECT_EQ(answer(sql), rows);
    }
  }
};

// This is the control for Translator::behind_barrier: without the LIMIT, the tests below would fail.
TEST_F(DuckBarrier, IsNeededToKeepAFilterFromHiddenRows) {
  for (const char* rest : {"WHERE peek(id) > 1", "JOIN u ON peek(id) > 1 AND id = n"}) {
    const std::string sql = fmt::format("SELECT id FROM ({}) {}", kByJoin, rest);
    const Plan plan = connection.ExtractPlan(sql);
    const auto* policy =
        first_step(*plan, [](const auto& step) { return step.ParamsToString()["Join Type"] == "ANTI"; });
    ASSERT_NE(policy, nullptr) << text_of(*plan);
    EXPECT_NE(text_of(*policy).find("peek"), std::string::npos) << text_of(*plan);
    EXPECT_EQ(answer(sql), "Invalid Input error");
  }
}

// Translator::behind_barrier keeps a reader's WHERE and HAVING from hidden rows so.
TEST_F(DuckBarrier, StopsFilters) {
  expect_above("SELECT id FROM {} WHERE peek(id) > 1", "peek", "3");
  expect_above("SELECT id FROM {} WHERE word::INT > 1", "CAST", "3");
  expect_above("SELECT id FROM {} GROUP BY id HAVING peek(id) > 1", "peek", "3");
  expect_above("SELECT id FROM (SELECT id FROM {} UNION ALL FROM u) WHERE peek(id) < 3", "peek", "1");
  expect_above("WITH w AS MATERIALIZED {} SELECT id FROM w WHERE peek(id) > 1", "peek", "3");
}

// Translator::behind_barrier keeps a reader's ON, and the filters that DuckDB derives from it, from hidden rows so.
TEST_F(DuckBarrier, StopsJoinConditions) {
  expect_above("SELECT id FROM {} JOIN u ON peek(id) > 1 AND id = n", "peek", "3");
  expect_above("SELECT id FROM {} JOIN u ON peek(id) = n", "peek", "3");
  expect_above("SELECT id FROM u LEFT JOIN {} ON peek(id) > 1", "peek", "3");
  expect_above("SELECT n FROM u WHERE EXISTS (FROM {} WHERE peek(id) = n)", "peek", "3");
}

// Translator::behind_barrier keeps a reader's select list and sort keys from hidden rows so.
TEST_F(DuckBarrier, StopsProjections) {
  expect_above("SELECT sum(peek(id)) FROM {}", "peek", "4");
  expect_above("SELECT sum(word::INT) FROM {}", "CAST", "4");
  expect_above("SELECT id FROM {} ORDER BY peek(id) DESC LIMIT 1", "peek", "3");
}

// Translator::behind_barrier is safe only while none of Dipper's scans offers to extract a struct's fields.
TEST_F(DuckBarrier, LetsTheCastOfAFieldPassOnlyToAScanThatExtractsFields) {
  const auto total = [&](const char* rows) { return answer("SELECT sum(s.f::INT) FROM " + barred(rows)); };
  EXPECT_EQ(total(kByFilter), "Conversion error");
  EXPECT_EQ(total("FROM unnest([{'f': '1'}, {'f': 'secret'}, {'f': '3'}]) r(s) WHERE s.f <> 'secret'"), "4");
  const auto dippers = start_instance({.threads = 1});
  duckdb::ExtensionLoader loader(*dippers->instance, "test");
  std::vector<std::string> scans{kTopicScan};
  for (const FileFormat* format : file_formats()) scans.emplace_back(format->traits().scan);
  for (const std::string& name : scans) {
    const duckdb::TableFunction scan = loader.GetTableFunction(name).functions.GetFunctionByOffset(0);
    EXPECT_EQ(scan.supports_pushdown_extract, nullptr) << name;
  }
}

// Translator::behind_barrier needs that no expression passes. A scan that takes filters, as Parquet's does, still gets
// the bounds of a join's keys. Those cannot fail, but they do decide which hidden rows it decodes.
TEST_F(DuckBarrier, LetsARuntimeJoinFilterPassOnABareColumnButOnNoExpression) {
  const auto is_filtered = [&](const std::string& rows, const char* key) {
    const std::string sql = fmt::format("SELECT id FROM {} JOIN u ON {} = n", rows, key);
    EXPECT_EQ(answer(sql), "3");
    return first_step(*connection.ExtractPlan(sql), [](duckdb::LogicalOperator& step) {
             return step.type == duckdb::LogicalOperatorType::LOGICAL_GET &&
                    step.Cast<duckdb::LogicalGet>().dynamic_filters;
           }) != nullptr;
  };
  ASSERT_EQ(answer("SET disabled_optimizers = 'join_order,build_side_probe_side,statistics_propagation'"), "");
  EXPECT_TRUE(is_filtered(fmt::format("({})", kByFilter), "id"));
  EXPECT_TRUE(is_filtered(barred(kByFilter), "id"));
  EXPECT_FALSE(is_filtered(barred(kByFilter), "peek(id)"));
  EXPECT_FALSE(is_filtered(barred(kByFilter), "word::INT"));
}

// finish_plan calls remove_barriers on the optimised plan, after which DuckDB must move nothing.
TEST_F(DuckBarrier, StillHoldsOnceItIsRemovedFromTheOptimisedPlan) {
  duckdb::OptimizerExtension::Register(
      duckdb::DBConfig::GetConfig(*database.instance),
      {.optimize_function = [](auto& /*input*/, Plan& plan) { remove_barriers(plan); }});
  for (const char* policy : {kByFilter, kByJoin}) {
    const std::string sql = fmt::format("SELECT id FROM {} WHERE peek(id) > 1", barred(policy));
    EXPECT_EQ(first_step(*connection.ExtractPlan(sql), is_barrier), nullptr);
    EXPECT_EQ(answer(sql), "3");
  }
}

// start_topic closes the SmallSide of each join that builds_before_probing accepts.
TEST_F(DuckContract, AJoinsBuildSideEndsBeforeItsProbeScanStarts) {
  static std::atomic<int> built;
  static std::atomic<int> built_at_start;
  connection.CreateScalarFunction<bool, std::int64_t>("tap", +[](std::int64_t /*key*/) { return ++built > 0; });
  const duckdb::TableFunction probe(
      "probe", {}, [](auto& /*client*/, auto& /*input*/, auto& /*rows*/) {},
      [](auto& /*client*/, auto& /*input*/, auto& types, auto& names) -> duckdb::unique_ptr<duckdb::FunctionData> {
        types = {duckdb::LogicalType::BIGINT};
        names = {"p"};
        return duckdb::make_uniq<duckdb::TableFunctionData>();
      },
      [](auto& /*client*/, auto& /*input*/) {
        built_at_start = built.load();
        return duckdb::make_uniq<duckdb::GlobalTableFunctionState>();
      });
  duckdb::ExtensionLoader(*database.instance, "test").RegisterFunction(probe);
  ASSERT_EQ(answer("SET threads = 4; SET disabled_optimizers = 'join_order,build_side_probe_side'"), "");
  for (const char* kind : {"INNER", "SEMI", "RIGHT"}) {
    for (const char* on : {"p = b", "p < b", "p <> b", "p = b AND p + 1 > b * 2"}) {
      built = built_at_start = 0;
      EXPECT_EQ(answer(fmt::format("SELECT count(p) FROM probe() {} JOIN (FROM range(5000) r(b) WHERE tap(b)) ON {}",
                                   kind, on)),
                "0");
      EXPECT_EQ(built_at_start, 5000) << kind << " JOIN ON " << on;
    }
  }
}

// The destructor of QueuedStream, in result_stream.cpp, runs a query to end the one that it was reading.
TEST_F(DuckContract, AHalfReadStreamEndsOnlyWithTheNextQuery) {
  struct Ends : duckdb::ClientContextState {
    void QueryEnd() override { ++count; }
    int count = 0;
  };
  const auto ends = connection.context->registered_state->GetOrCreate<Ends>("ends");
  ASSERT_NE(connection.SendQuery("FROM range(1000000000000)")->Fetch(), nullptr);
  connection.Interrupt();
  EXPECT_EQ(ends->count, 0);
  EXPECT_EQ(answer("SELECT 1"), "1");
  EXPECT_EQ(ends->count, 2);
}

// start_sql repeats a cancellation once its query has started, and a connection serves on after one.
TEST_F(DuckContract, StartingAQueryForgetsAnEarlierInterrupt) {
  connection.Interrupt();
  EXPECT_EQ(answer("SELECT count(*) FROM range(5000)"), "5000");
  const auto pending = connection.PendingQuery("SELECT count(*) FROM range(1000000000)", false);
  connection.Interrupt();
  EXPECT_EQ(pending->Execute()->GetErrorType(), duckdb::ExceptionType::INTERRUPT);
}

// throw_through_duckdb and to_error carry an Error in those fields.
TEST_F(DuckContract, AnExceptionsExtraInfoSurvivesAQuery) {
  connection.CreateScalarFunction<bool, std::int64_t>(
      "fail", +[](std::int64_t /*row*/) -> bool {
        throw duckdb::Exception({{"hint", "a \"b\"\né"}}, duckdb::ExceptionType::IO, "broken");
      });
  const auto result = connection.Query("SELECT count(*) FROM range(5000) r(i) WHERE fail(i)");
  ASSERT_TRUE(result->HasError());
  EXPECT_EQ(result->GetErrorObject().ExtraInfo().at("hint"), "a \"b\"\né");
}

// ColumnReader and ColumnWriter use a vector's memory directly, and take a Vector's address for a duckdb_vector.
TEST_F(DuckContract, VectorsKeepTheirSizeAndLayout) {
  EXPECT_EQ(duckdb_vector_size(), formats::kBatchRows);
  const auto result = connection.Query(
      "SELECT nullif(i, 65), 'abcdefghijklm'[:i], range(i % 3), MAP {'k': i} FROM range(70) r(i) ORDER BY i");
  const auto chunk = result->Fetch();
  chunk->Flatten();
  const auto column = [&](std::size_t index) { return reinterpret_cast<duckdb_vector>(&chunk->data[index]); };
  EXPECT_EQ(duckdb_vector_get_validity(column(0))[0], UINT64_MAX);
  EXPECT_EQ(duckdb_vector_get_validity(column(0))[1] & 0b111111U, 0b111101U);

  // A text has 16 bytes: its length, and then up to 12 bytes with zeros after them, or 4 bytes and a pointer.
  const auto* texts = static_cast<const duckdb_string_t*>(duckdb_vector_get_data(column(1)));
  const auto bytes = [&](std::size_t row) { return std::string(reinterpret_cast<const char*>(texts + row), 16); };
  EXPECT_EQ(bytes(2), std::string("\2\0\0\0ab", 6) + std::string(10, '\0'));
  EXPECT_EQ(bytes(12), std::string("\14\0\0\0abcdefghijkl", 16));
  EXPECT_EQ(bytes(13).substr(0, 8), std::string("\15\0\0\0abcd", 8));
  EXPECT_EQ(std::string(texts[13].value.pointer.ptr, 13), "abcdefghijklm");

  const auto items = [&](std::size_t index) {
    return static_cast<duckdb_list_entry*>(duckdb_vector_get_data(column(index)))[5];
  };
  const auto number = [](duckdb_vector of, idx_t row) {
    return static_cast<std::int64_t*>(duckdb_vector_get_data(of))[row];
  };
  EXPECT_EQ(items(2).length, 2);
  EXPECT_EQ(number(duckdb_list_vector_get_child(column(2)), items(2).offset + 1), 1);
  EXPECT_EQ(number(duckdb_struct_vector_get_child(duckdb_list_vector_get_child(column(3)), 1), items(3).offset), 5);
}

// storage_width says how many bytes ColumnWriter stores for a DECIMAL.
TEST(DuckTypes, ADecimalTakesTheNarrowestIntegerOfTwoBytesOrMore) {
  for (std::uint8_t precision = 1; precision <= 38; ++precision) {
    EXPECT_EQ(duckdb::GetTypeIdSize(duckdb::LogicalType::DECIMAL(precision, 0).InternalType()),
              formats::storage_width(Type::decimal(precision, 0)));
  }
}

// plan_bytes, in stage_planner.cpp, sends optimised plans to Spark's tasks so.
TEST_F(DuckContract, AnOptimisedPlanSurvivesSerialisation) {
  static int copies;
  copies = 0;
  const auto copy = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    duckdb::MemoryStream bytes;
    duckdb::SerializationOptions options;
    options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
    duckdb::BinarySerializer::Serialize(*plan, bytes, options);
    bytes.Rewind();
    duckdb::bound_parameter_map_t none;
    plan = duckdb::BinaryDeserializer::Deserialize<duckdb::LogicalOperator>(bytes, input.context, none);
    ++copies;
  };
  duckdb::OptimizerExtension::Register(duckdb::DBConfig::GetConfig(*database.instance), {.optimize_function = copy});
  // The even numbers below 10 leave 0 (0, 6), 1 (4) and 2 (2, 8) when divided by 3.
  EXPECT_EQ(answer("SELECT i % 3 AS k, sum(i) AS total, rank() OVER (ORDER BY sum(i)) FROM range(10) a(i) "
                   "JOIN range(0, 99, 2) b(i) USING (i) GROUP BY k ORDER BY total DESC LIMIT 2"),
            "2 10 3 0 6 2");
  EXPECT_EQ(copies, 1);
}

// start_instance locks DuckDB, so that a fault in the translator gives no statement a file or a setting.
TEST(DuckInstance, RefusesFilesAttachExtensionsAndSet) {
  const std::string folder = testing::TempDir() + "dipper-contract-absent";
  const auto database = start_instance({.threads = 1, .spill_folder = folder + "/spill"});
  const auto connection = connect_to(*database);
  for (const char* sql :
       {"FROM read_text('{}/a')", "FROM read_csv('{}/spill/../a')", "FROM glob('{}/*')", "COPY (SELECT 1) TO '{}/a'",
        "ATTACH '{}/a'", "LOAD '{}/a.duckdb_extension'", "INSTALL '{}/a.duckdb_extension'"}) {
    EXPECT_EQ(answer_of(*connection, fmt::format(fmt::runtime(sql), folder)), "Permission error") << sql;
  }
  for (const char* sql : {"SET lock_configuration = false", "RESET lock_configuration", "SET threads = 2"}) {
    EXPECT_EQ(answer_of(*connection, sql), "Invalid Input error") << sql;
  }
  EXPECT_EQ(answer_of(*connection, "SELECT current_setting('threads')"), "1");
}

}  // namespace
}  // namespace dipper::engine::duck
