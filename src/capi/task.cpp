// Tasks on a worker.
#include "engine/tasks/task.h"

#include <duckdb/common/arrow/arrow.hpp>

#include "capi/boundary.h"
#include "engine/arrow.h"

struct dipper_task {  // NOLINT(readability-identifier-naming)
  /// Keeps a failure for the report.
  template <typename Step>
  dipper_error* attempt(Step step) {
    return dipper::capi::at_boundary([&] {
      try {
        step();
      } catch (const std::exception& thrown) {
        failure = dipper::session::as_error(thrown);
        throw;
      }
    });
  }

  std::unique_ptr<dipper::engine::Task> work;
  std::optional<dipper::Error> failure;
  /// What the caller was last given.
  std::string bytes;
  bool has_ended = false;
};

dipper_task* dipper_open_task(dipper_text fragment, dipper_text split, const char* scratch) {
  using dipper::capi::view;
  return new dipper_task{dipper::engine::Task::make(std::string(view(fragment)), std::string(view(split)), scratch)};
}

dipper_error* dipper_add_to_task(dipper_task* task, dipper_text batch) {
  return task->attempt([&] { task->work->add(dipper::capi::view(batch)); });
}

dipper_error* dipper_next_piece(dipper_task* task, std::size_t* bucket, dipper_text* batch) {
  *batch = {};
  return task->attempt([&] {
    std::optional<dipper::engine::Task::Piece> piece = task->work->next_piece();
    if (!piece) return;
    *bucket = piece->bucket;
    task->bytes = std::move(piece->batch);
    *batch = {task->bytes.data(), task->bytes.size()};
  });
}

dipper_error* dipper_next_rows(dipper_task* task, ArrowSchema* schema, ArrowArray* batch) {
  using namespace std::chrono_literals;
  constexpr std::size_t kBatchRows = 32'768;
  *batch = {};
  return task->attempt([&] {
    const auto gathered = dipper::engine::ArrowBatch::of(task->work->columns());
    const std::size_t count = dipper::capi::gather_rows(kBatchRows, 100ms, [&](std::size_t /*room*/) -> std::size_t {
      const auto rows = task->has_ended ? std::nullopt : task->work->rows().next();
      task->has_ended = !rows;
      if (!rows) return 0;
      gathered->add(rows->columns, 0, rows->size);
      return rows->size;
    });
    if (count == 0) return;
    dipper::engine::export_schema(task->work->columns(), *schema);
    gathered->finish(*batch);
  });
}

dipper_text dipper_task_report(dipper_task* task) {
  task->bytes = task->work->report(task->failure);
  return {task->bytes.data(), task->bytes.size()};
}

void dipper_close_task(dipper_task* task) {
  dipper_free_error(dipper::capi::at_boundary([&] { delete task; }));
}
