// DuckDB's own stream copies each chunk under one lock, wakes its tasks only when the reader asks for more, and leaves
// the encoding to the reader. This one encodes a chunk on the thread that made it.
#include "engine/duck/result_stream.h"

#include <duckdb/execution/operator/helper/physical_result_collector.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/main/client_config.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <fmt/format.h>

#include "common/finally.h"
#include "engine/duck/result_queue.h"

namespace dipper::engine::duck {
namespace {

using Piece = ResultQueue::Piece;

/// What a result's tasks share with its reader.
struct SharedResult {
  SharedResult(duckdb::ClientContext& client, std::vector<Field> of)
      : columns(std::move(of)),
        queue(duckdb::TaskScheduler::GetScheduler(client).NumberOfThreads(),
              duckdb::BufferManager::GetBufferManager(client).GetMaxMemory()) {}

  [[nodiscard]] std::vector<formats::ColumnReader> readers_of(duckdb::DataChunk& chunk) const {
    std::vector<formats::ColumnReader> readers;
    readers.reserve(columns.size());
    for (const Field& column : columns) {
      readers.push_back(reader_of(chunk.data[readers.size()], column.type, chunk.size()));
    }
    return readers;
  }

  std::vector<Field> columns;
  ResultQueue queue;
};

/// The bytes of the strings in a flat vector, which DuckDB's own measure leaves out.
std::size_t string_bytes(duckdb::Vector& vector, std::size_t rows) {
  const duckdb::PhysicalType layout = vector.GetType().InternalType();
  std::size_t bytes = 0;
  if (layout == duckdb::PhysicalType::LIST) {
    bytes = string_bytes(duckdb::ListVector::GetEntry(vector), duckdb::ListVector::GetListSize(vector));
  } else if (layout == duckdb::PhysicalType::STRUCT) {
    for (const auto& field : duckdb::StructVector::GetEntries(vector)) bytes += string_bytes(*field, rows);
  } else if (layout == duckdb::PhysicalType::VARCHAR) {
    const auto* const strings = duckdb::FlatVector::GetData<duckdb::string_t>(vector);
    const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(vector);
    for (std::size_t row = 0; row < rows; ++row) {
      bytes += validity.RowIsValid(row) && !strings[row].IsInlined() ? strings[row].GetSize() : 0;
    }
  }
  return bytes;
}

Piece copied_piece(const duckdb::DataChunk& chunk) {
  constexpr std::size_t kBytesPerVector = 512;
  Piece piece{duckdb::make_uniq<duckdb::DataChunk>()};
  piece.copied->Initialize(duckdb::Allocator::DefaultAllocator(), chunk.GetTypes(), chunk.size());
  chunk.Copy(*piece.copied);
  piece.bytes = piece.copied->GetAllocationSize();
  for (duckdb::Vector& vector : piece.copied->data) piece.bytes += kBytesPerVector + string_bytes(vector, chunk.size());
  return piece;
}

/// The last operator of a query, which fills the result's queue.
class QueueCollector final : public duckdb::PhysicalResultCollector {
 public:
  QueueCollector(duckdb::PhysicalPlan& physical, duckdb::PreparedStatementData& statement,
                 duckdb::ClientContext& client, std::shared_ptr<SharedResult> result)
      : PhysicalResultCollector(physical, statement),
        result_(std::move(result)),
        is_ordered_(duckdb::PhysicalPlanGenerator::PreserveInsertionOrder(client, plan)),
        has_batches_(is_ordered_ && duckdb::PhysicalPlanGenerator::UseBatchIndex(client, plan)) {}

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& /*execution*/, duckdb::DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    note_progress(input.local_state);
    const idx_t batch = has_batches_ ? input.local_state.partition_info.batch_index.GetIndex() : 0;
    std::optional<ResultQueue::Ticket> ticket = result_->queue.admit(batch, input.interrupt_state);
    if (!ticket) return duckdb::SinkResultType::BLOCKED;
    result_->queue.push(batch, ticket->encoder != nullptr ? encoded_piece(chunk, *ticket) : copied_piece(chunk));
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkNextBatchType NextBatch(duckdb::ExecutionContext& /*execution*/,
                                      duckdb::OperatorSinkNextBatchInput& input) const override {
    note_progress(input.local_state);
    return duckdb::SinkNextBatchType::READY;
  }

  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext& /*execution*/,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    note_progress(input.local_state);
    return duckdb::SinkCombineResultType::FINISHED;
  }

  /// The rows have all gone through the queue.
  duckdb::unique_ptr<duckdb::QueryResult> GetResult(duckdb::GlobalSinkState& /*state*/) const override {
    return duckdb::make_uniq<duckdb::MaterializedQueryResult>(
        statement_type, properties, names,
        duckdb::make_uniq<duckdb::ColumnDataCollection>(duckdb::Allocator::DefaultAllocator(), types),
        duckdb::ClientProperties());
  }

  [[nodiscard]] duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return has_batches_ ? duckdb::OperatorPartitionInfo::BatchIndex()
                        : duckdb::OperatorPartitionInfo::NoPartitionInfo();
  }
  [[nodiscard]] bool ParallelSink() const override { return !is_ordered_ || has_batches_; }
  /// The branches of a UNION ALL come one after another.
  [[nodiscard]] bool SinkOrderDependent() const override { return true; }
  [[nodiscard]] bool IsStreaming() const override { return true; }

 private:
  void note_progress(const duckdb::LocalSinkState& task) const {
    if (has_batches_) result_->queue.release_up_to(task.partition_info.min_batch_index.GetIndex());
  }

  Piece encoded_piece(duckdb::DataChunk& chunk, ResultQueue::Ticket& ticket) const {
    const std::vector<formats::ColumnReader> readers = result_->readers_of(chunk);
    guarded([&] { ticket.encoder->encode({readers, chunk.size()}, ticket.spare); });
    const std::size_t bytes = allocated_bytes(ticket.spare);
    return {nullptr, std::move(ticket.spare), bytes};
  }

  std::shared_ptr<SharedResult> result_;
  bool is_ordered_;
  bool has_batches_;
};

class QueuedStream final : public RowStream {
 public:
  QueuedStream(duckdb::Connection& connection, std::vector<Field> columns)
      : connection_(connection), result_(std::make_shared<SharedResult>(*connection.context, std::move(columns))) {}
  QueuedStream(const QueuedStream&) = delete;
  QueuedStream& operator=(const QueuedStream&) = delete;

  /// DuckDB ends a half-read query only when the connection starts another.
  ~QueuedStream() override {  // NOLINT(bugprone-exception-escape): the running job is there, since this query made it.
    RunningJob& running = RunningJob::of(*connection_.context);
    if (query_ && !query_->HasError()) {
      running.job.on_planned = nullptr;
      connection_.Interrupt();
      connection_.Query("SELECT 1");
    }
    running.end_query();
  }

  /// A small result is whole when this returns, so its failure comes before any of its rows.
  void begin(const std::function<Pending()>& start) {
    plan(start);
    check_types();
    work_until_ready(*query_);
    if (duckdb::PendingQueryResult::IsExecutionFinished(query_->CheckPulse())) finish();
  }

  std::optional<formats::RowsView> next() override {
    if (!advance()) return std::nullopt;
    return view();
  }

  bool next_encoded(const SharedEncoder& encoder, formats::EncodedRows& into) override {
    result_->queue.encode_with(encoder);
    if (!advance()) return false;
    if (piece_.copied) {
      encoder->encode(view(), into);
    } else {
      result_->queue.recycle(std::exchange(into, std::move(piece_.encoded)));
    }
    return true;
  }

 private:
  using Step = duckdb::PendingExecutionResult;

  void plan(const std::function<Pending()>& start) {
    duckdb::get_result_collector_t& collector =
        duckdb::ClientConfig::GetConfig(*connection_.context).get_result_collector;
    collector = [this](duckdb::ClientContext& client, duckdb::PreparedStatementData& statement) -> auto& {
      return statement.physical_plan->Make<QueueCollector>(statement, client, result_);
    };
    const Finally restore([&] { collector = nullptr; });
    query_ = start();
  }

  void check_types() const {
    for (std::size_t index = 0; index < result_->columns.size(); ++index) {
      const Type& type = result_->columns[index].type;
      if (query_->types.at(index) == logical_type(type)) continue;
      throw Error(ErrorCode::Internal,
                  fmt::format("the engine gave column {} another type than {}", index + 1, type.name()),
                  Hint{"please report it, with the statement"});
    }
  }

  /// Runs a part of a task, if there is one. At the query's end, `query_` becomes null.
  Step work() {
    const Step step = query_->ExecuteTask();
    if (duckdb::PendingQueryResult::IsExecutionFinished(step)) finish();
    return step;
  }

  void finish() {
    const Pending ended = std::move(query_);
    if (ended->HasError()) throw to_error(ended->GetErrorObject());
    if (const Outcome outcome = ended->Execute(); outcome->HasError()) throw to_error(outcome->GetErrorObject());
    result_->queue.release_up_to(duckdb::NumericLimits<idx_t>::Maximum());
  }

  /// Takes the next piece. False at the end.
  bool advance() {
    piece_ = {};
    return translated([&] {
      while (true) {
        // A task that fails interrupts the others too, and `work` then throws its error.
        if (connection_.context->interrupted) {
          if (query_) work();
          throw duckdb::InterruptException();
        }
        if (std::optional<Piece> piece = result_->queue.pop()) {
          piece_ = std::move(*piece);
          return true;
        }
        if (!query_) return false;
        const Step step = work();
        // Nothing signals that a task has become free, or that the query has ended.
        if (query_ && step != Step::RESULT_NOT_READY) result_->queue.await(std::chrono::microseconds(500));
      }
    });
  }

  formats::RowsView view() {
    readers_ = result_->readers_of(*piece_.copied);
    return {readers_, piece_.copied->size()};
  }

  duckdb::Connection& connection_;
  std::shared_ptr<SharedResult> result_;
  Pending query_;
  Piece piece_;
  std::vector<formats::ColumnReader> readers_;
};

}  // namespace

std::unique_ptr<RowStream> stream_of(duckdb::Connection& connection, const std::function<Pending()>& start,
                                     std::vector<Field> columns) {
  auto stream = std::make_unique<QueuedStream>(connection, std::move(columns));
  translated([&] { stream->begin(start); });
  return stream;
}

}  // namespace dipper::engine::duck
