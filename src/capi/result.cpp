#include "capi/result.h"

#include "engine/arrow.h"

using namespace std::chrono_literals;
using dipper::session::Job;

dipper_result::dipper_result(std::shared_ptr<Job> of, dipper::session::Jobs& among)
    : job(std::move(of)), jobs_(among), producer_([this](const std::stop_token& stop) {
        std::optional<dipper::Error> error;
        try {
          produce(stop);
        } catch (const std::exception& failure) {
          error = dipper::session::as_error(failure);
        }
        const std::scoped_lock lock(mutex_);
        error_ = std::move(error);
        is_done_ = true;
        changed_.notify_all();
      }) {}

dipper_result::~dipper_result() {  // NOLINT(bugprone-exception-escape): a job keeps its own failure.
  producer_.request_stop();
  job->close();
  producer_.join();
  job->close();
  if (batch_.release != nullptr) batch_.release(&batch_);
}

void dipper_result::produce(const std::stop_token& stop) {
  constexpr std::size_t kBatchRows = 65'536;
  job->run();
  const dipper::execution::Result& result = job->result();
  for (const dipper::Field& column : result.columns) type_names.push_back(column.type.name());
  while (!result.columns.empty()) {
    const std::unique_ptr<dipper::engine::ArrowBatch> batch = dipper::engine::ArrowBatch::of(result.columns);
    const auto add = [&](const auto& rows, std::size_t first, std::size_t count) {
      batch->add(rows.columns, first, count);
    };
    const std::size_t rows = dipper::capi::gather_rows(kBatchRows, result.is_live ? 0ms : 100ms,
                                                       [&](std::size_t room) { return job->fetch(room, add); });
    std::unique_lock lock(mutex_);
    if (rows == 0 || !changed_.wait(lock, stop, [&] { return batch_.release == nullptr; })) return;
    batch->finish(batch_);
    changed_.notify_all();
  }
}

dipper_state dipper_result::wait(std::chrono::milliseconds patience) {
  jobs_.enforce_timeouts();
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return is_done_ || batch_.release != nullptr; });
  if (batch_.release != nullptr) return DIPPER_BATCH;
  if (error_) throw dipper::Error(*error_);
  return is_done_ ? DIPPER_DONE : DIPPER_WORKING;
}

ArrowArray dipper_result::take() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
  return std::exchange(batch_, {});
}

dipper_error* dipper_wait(dipper_result* result, int milliseconds, dipper_state* state) try {
  *state = result->wait(std::chrono::milliseconds(milliseconds));
  return nullptr;
} catch (const dipper::Error& error) {
  return dipper::capi::to_c(error);
}

void dipper_take_batch(dipper_result* result, ArrowArray* batch) { *batch = result->take(); }

dipper_error* dipper_result_schema(dipper_result* result, ArrowSchema* schema) {
  return dipper::capi::at_boundary([&] { dipper::engine::export_schema(result->job->result().columns, *schema); });
}

const char* dipper_column_type(dipper_result* result, std::size_t column) {
  return column < result->type_names.size() ? result->type_names[column].c_str() : nullptr;
}

void dipper_get_progress(dipper_result* result, dipper_progress* progress) {
  const Job::Status status = result->job->status();
  const dipper::execution::Stats& stats = status.stats;
  *progress = {stats.rows,          stats.records_read,  status.progress.records_planned,
               stats.bytes_fetched, stats.files_read,    stats.bad_records,
               stats.tasks.done,    stats.tasks.planned, stats.elapsed_ms / 1000};
}

void dipper_cancel(dipper_result* result) { result->job->cancel(); }

void dipper_close_result(dipper_result* result) { delete result; }
