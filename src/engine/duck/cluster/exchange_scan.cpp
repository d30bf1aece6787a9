#include "engine/duck/cluster/exchange_scan.h"

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <fmt/format.h>

#include <mutex>

#include "engine/duck/cluster/batches.h"

namespace dipper::engine::duck {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::unique_ptr;

constexpr const char* kExchangeScan = "exchange";

struct BoundExchange final : duckdb::TableFunctionData {
  BoundExchange(std::int64_t of, std::uint64_t expected_rows, std::string from = {})
      : id(of), rows(expected_rows), origin(std::move(from)) {}

  [[nodiscard]] unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<BoundExchange>(*this); }
  [[nodiscard]] bool SupportStatementCache() const override { return false; }

  std::int64_t id;
  std::uint64_t rows;
  std::string origin;
};

/// State that the scan and its wait tasks share. Only one of them uses the state at a time.
struct Arrivals {
  std::mutex turn;
  std::shared_ptr<Batches> batches;
};

/// One thread reads it, which keeps the rows' order.
struct ExchangeState final : duckdb::GlobalTableFunctionState {
  std::shared_ptr<Arrivals> arrivals = std::make_shared<Arrivals>();
  std::deque<unique_ptr<duckdb::DataChunk>> chunks;
};

/// For a task that was sent none.
class NoBatches final : public Batches {
 public:
  std::optional<std::string> next() override { return std::nullopt; }
};

class AwaitBatch final : public duckdb::AsyncTask {
 public:
  explicit AwaitBatch(std::shared_ptr<Arrivals> arrivals) : arrivals_(std::move(arrivals)) {}
  void Execute() override {
    const std::scoped_lock turn(arrivals_->turn);
    guarded([&] { arrivals_->batches->wait(std::chrono::milliseconds(10)); });
  }

 private:
  std::shared_ptr<Arrivals> arrivals_;
};

void fill_exchange(ClientContext& /*client*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const std::shared_ptr<Arrivals>& arrivals = input.global_state->Cast<ExchangeState>().arrivals;
  auto& chunks = input.global_state->Cast<ExchangeState>().chunks;
  const std::scoped_lock turn(arrivals->turn);
  if (chunks.empty() && !arrivals->batches->wait({})) {
    duckdb::vector<unique_ptr<duckdb::AsyncTask>> tasks;
    tasks.push_back(duckdb::make_uniq<AwaitBatch>(arrivals));
    input.async_result = duckdb::AsyncResult(std::move(tasks));
    return;
  }
  if (chunks.empty()) {
    const std::optional<std::string> batch = arrivals->batches->next();
    if (!batch) return;
    chunks = unpack(*batch);
  }
  output.Reference(*chunks.front());
  chunks.pop_front();
}

duckdb::vector<std::string> column_names(duckdb::vector<std::string> names, std::size_t count) {
  while (names.size() < count) names.push_back(fmt::format("c{}", names.size()));
  return names;
}

duckdb::TableFunction exchange_function() {
  duckdb::TableFunction function(kExchangeScan, {duckdb::LogicalType::BIGINT}, nullptr);
  function.function = [](ClientContext& client, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
    guarded([&] { fill_exchange(client, input, output); });
  };
  function.bind = [](ClientContext& client, duckdb::TableFunctionBindInput& input,
                     duckdb::vector<duckdb::LogicalType>& types,
                     duckdb::vector<std::string>& names) -> unique_ptr<FunctionData> {
    const auto id = input.inputs[0].GetValue<std::int64_t>();
    const Exchange& exchange = RunningJob::of(client).exchanges.at(id);
    types = exchange.types;
    names = column_names(exchange.names, types.size());
    return duckdb::make_uniq<BoundExchange>(id, exchange.rows);
  };
  function.init_global = [](ClientContext& client,
                            duckdb::TableFunctionInitInput& input) -> unique_ptr<duckdb::GlobalTableFunctionState> {
    auto state = duckdb::make_uniq<ExchangeState>();
    const auto& exchanges = RunningJob::of(client).exchanges;
    const auto found = exchanges.find(input.bind_data->Cast<BoundExchange>().id);
    state->arrivals->batches = found != exchanges.end() ? found->second.open() : std::make_shared<NoBatches>();
    return state;
  };
  function.cardinality = [](ClientContext& /*client*/, const FunctionData* data) {
    return duckdb::make_uniq<duckdb::NodeStatistics>(data->Cast<BoundExchange>().rows);
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    duckdb::InsertionOrderPreservingMap<std::string> details;
    details["Origin"] = input.bind_data->Cast<BoundExchange>().origin;
    return details;
  };
  function.serialize = [](duckdb::Serializer& out, duckdb::optional_ptr<FunctionData> data,
                          const duckdb::TableFunction& /*function*/) {
    out.WriteProperty(100, "id", data->Cast<BoundExchange>().id);
    out.WriteProperty(101, "rows", data->Cast<BoundExchange>().rows);
  };
  function.deserialize = [](duckdb::Deserializer& in, duckdb::TableFunction& /*function*/) -> unique_ptr<FunctionData> {
    const auto id = in.ReadProperty<std::int64_t>(100, "id");
    return duckdb::make_uniq<BoundExchange>(id, in.ReadProperty<std::uint64_t>(101, "rows"));
  };
  return function;
}

}  // namespace

std::string exchange_sql(std::int64_t id) { return fmt::format("SELECT * FROM {}({})", kExchangeScan, id); }

Plan exchange_scan(std::int64_t id, const duckdb::LogicalOperator& like, idx_t table_index, std::string origin) {
  auto get = duckdb::make_uniq<duckdb::LogicalGet>(
      table_index, exchange_function(),
      duckdb::make_uniq<BoundExchange>(id, like.estimated_cardinality, std::move(origin)), like.types,
      column_names({}, like.types.size()));
  for (std::size_t column = 0; column < like.types.size(); ++column) get->AddColumnId(column);
  return get;
}

std::optional<std::int64_t> exchange_read_by(const duckdb::LogicalGet& get) {
  return get.function.name == kExchangeScan ? std::optional(get.bind_data->Cast<BoundExchange>().id) : std::nullopt;
}

void redirect_exchange(duckdb::LogicalGet& get, std::int64_t id) { get.bind_data->Cast<BoundExchange>().id = id; }

void register_exchange_scan(duckdb::ExtensionLoader& loader) { loader.RegisterFunction(exchange_function()); }

}  // namespace dipper::engine::duck
