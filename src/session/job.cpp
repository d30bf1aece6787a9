#include "session/job.h"

#include <fmt/format.h>

#include <array>

#include "common/finally.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/results/encoder.h"
#include "session/jobs.h"
#include "session/statement_state.h"
#include "settings/queries.h"
#include "tables/trash.h"

namespace dipper::session {
namespace {

std::string shown_statement(std::string_view statement) {
  constexpr std::size_t kMaxCharacters = 2000;
  const std::string hidden = hide_secrets(std::string(trim(statement)));
  const std::string_view start = utf8::prefix(hidden, kMaxCharacters);
  return utf8::repair(start) + (start.size() < hidden.size() ? "..." : "");
}

Phase phase_after(const std::optional<Error>& error) {
  if (!error) return Phase::Finished;
  if (error->code() == ErrorCode::TimedOut) return Phase::TimedOut;
  return error->code() == ErrorCode::Cancelled ? Phase::Cancelled : Phase::Failed;
}

std::string closing_line(const Job::Status& status) {
  if (status.error) return fmt::format("{}: {}", phase_name(status.phase), status.error->what());
  const Stats& stats = status.stats;
  return fmt::format("FINISHED in {:.0f} ms: {} rows, {} records read, {} files read", stats.elapsed_ms, stats.rows,
                     stats.records_read, stats.files_read);
}

/// Stops when its user may no longer see what it reads.
class CheckedRows final : public engine::RowStream {
 public:
  CheckedRows(std::unique_ptr<engine::RowStream> rows, tables::Policies& policies)
      : rows_(std::move(rows)), policies_(policies) {}

  std::optional<formats::RowsView> next() override {
    std::optional<formats::RowsView> rows = rows_->next();
    if (rows) policies_.check_again();
    return rows;
  }

  bool next_encoded(const engine::SharedEncoder& encoder, formats::EncodedRows& into) override {
    const bool has_rows = rows_->next_encoded(encoder, into);
    if (has_rows) policies_.check_again();
    return has_rows;
  }

 private:
  std::unique_ptr<engine::RowStream> rows_;
  tables::Policies& policies_;
};

}  // namespace

std::string_view phase_name(Phase phase) {
  constexpr std::array kNames{"COMPILING", "QUEUED", "RUNNING",   "FETCHING",
                              "FINISHED",  "FAILED", "CANCELLED", "TIMED_OUT"};
  return kNames.at(static_cast<std::size_t>(phase));
}

Error as_error(const std::exception& failure) {
  if (const auto* error = dynamic_cast<const Error*>(&failure)) return *error;
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) {
    return {ErrorCode::OutOfMemory, "the machine has no more memory for the statement", Hint{"lower --memory-limit"}};
  }
  return {ErrorCode::Internal, std::string("an unexpected fault stopped the statement: ") + failure.what(),
          Hint{"please report it, with the statement"}};
}

Job::Job(std::unique_ptr<StatementState> state, std::string_view statement, Work work, Origin origin, NoticeSink notice)
    : jobs_(state->jobs),
      id_(jobs_.new_id()),
      user_(state->context.session->user),
      statement_(shown_statement(statement)),
      origin_(origin),
      timeout_(state->context.settings.get(settings::kQueryTimeout)),
      work_(std::move(work)),
      state_(std::move(state)),
      log_{fmt::format("job {} of {}", id_, user_.name)} {
  state_->context.job_id = id_;
  state_->context.statement = statement_;
  state_->context.acquire_slot = [this](std::uint64_t rows) { acquire_slot(rows); };
  state_->context.cancellation.on_stall([this] { release_slot(); });
  state_->context.notice = [this, policies = &state_->policies, forward = std::move(notice)](const std::string& text) {
    if (policies->restrictions() > 0) return;
    add_to_log("notice: " + text);
    if (forward) forward(text);
  };
}

Job::~Job() = default;

void Job::run() {
  work([&] {
    if (state_->stores.recover_once()) empty_expired_trash(state_->scope, tables::TrashReach::ThisMachine);
    result_ = std::exchange(work_, nullptr)(*state_);
    result_.zone = state_->context.dialect.zone;
    // A query that follows a topic is authorized again for each part of the topic.
    if (result_.rows && !result_.is_live) {
      result_.rows = std::make_unique<CheckedRows>(std::move(result_.rows), state_->policies);
    }
    release_slot();
    result_.rows ? enter(Phase::Fetching) : end(std::nullopt);
  });
}

template <typename Pull, typename TakePart>
std::size_t Job::fetch_part(std::size_t most, Pull pull, TakePart take) {
  std::size_t count = 0;
  work([&] {
    if (batch_used_ == batch_size_) {
      // A result that has begun never queues again, or a client would wait for a whole statement before each batch.
      if (queue_ != nullptr) {
        queue_->take();
        has_slot_ = true;
      }
      const Finally release([&] { release_slot(); });
      batch_size_ = pull();
      batch_used_ = 0;
    }
    if (batch_size_ == 0) return end(std::nullopt);
    if (!result_.is_live) state_->policies.check_again();
    count = std::min(most, batch_size_ - batch_used_);
    // The caller frees what `take` makes.
    const memory::Charging nobody(nullptr);
    take(std::exchange(batch_used_, batch_used_ + count), count);
    const std::scoped_lock lock(mutex_);
    status_.stats.rows += count;
  });
  return count;
}

std::size_t Job::fetch(std::size_t most, const Take& take) {
  const auto pull = [&] { return (batch_ = result_.rows->next().value_or(formats::RowsView())).size; };
  return fetch_part(most, pull, [&](std::size_t first, std::size_t count) { take(batch_, first, count); });
}

std::size_t Job::fetch_encoded(const MakeEncoder& make_encoder, std::size_t most, const TakeEncoded& take) {
  const auto pull = [&] {
    if (!encoder_) {
      encoded_batch_ = std::make_unique<formats::EncodedRows>();
      encoder_ = make_encoder();
    }
    return result_.rows->next_encoded(encoder_, *encoded_batch_) ? encoded_batch_->size : 0;
  };
  return fetch_part(most, pull, [&](std::size_t first, std::size_t count) { take(*encoded_batch_, first, count); });
}

void Job::deliver(Output& output) {
  work([&] {
    const std::uint64_t rows = output.write(result_);
    {
      const std::scoped_lock lock(mutex_);
      status_.stats.rows = rows;
    }
    end(std::nullopt);
  });
  output.finish(result_, status().stats);
}

/// Does nothing once the job has finished, and throws again what made it fail.
void Job::work(const std::function<void()>& step) {
  const std::scoped_lock working(working_);
  const auto mark = [this](bool is_working) {
    const std::scoped_lock lock(mutex_);
    if (!is_working) worked_ += Clock::now() - touched_;
    touched_ = Clock::now();
    is_working_ = is_working;
  };
  if (state_) {
    mark(true);
    try {
      const memory::Charging charging(&account_);
      state_->context.cancellation.check();
      step();
    } catch (const Error& error) {
      end(error);
    } catch (const std::exception& failure) {
      const bool may_show = state_->policies.restrictions() == 0 && !account_.is_closed();
      end(account_.is_closed() ? Error(ErrorCode::Cancelled, "the statement was cancelled") : as_error(failure));
      if (may_show) throw;
    }
    mark(false);
  }
  if (status_.error) throw Error(*status_.error);
}

void Job::acquire_slot(std::uint64_t rows) {
  const Cancellation& cancellation = state_->context.cancellation;
  if (queue_ != nullptr) {
    if (!has_slot_) queue_->acquire_again(cancellation);
  } else if (QueryQueue* queue = jobs_.queue_for(*this, rows)) {
    queue->acquire(cancellation, [this](std::size_t ahead) {
      add_to_log(fmt::format("QUEUED behind {} others that wait", ahead));
      enter(Phase::Queued);
    });
    queue_ = queue;
  }
  has_slot_ = queue_ != nullptr;
  enter(Phase::Running);
}

void Job::release_slot() {
  if (has_slot_.exchange(false)) queue_->release();
}

Job::Clock::duration Job::idle_time() const {
  const std::scoped_lock lock(mutex_);
  return status_.phase == Phase::Fetching && !is_working_ ? Clock::now() - touched_ : Clock::duration();
}

void Job::enter(Phase phase) {
  const std::scoped_lock lock(mutex_);
  status_.phase = std::max(status_.phase, phase);
  status_.is_compiled = true;
  changed_.notify_all();
}

void Job::add_to_log(std::string line) {
  constexpr std::size_t kMaxLines = 1000;
  const std::scoped_lock lock(mutex_);
  if (log_.size() <= kMaxLines) {
    log_.push_back(log_.size() < kMaxLines ? std::move(line) : "further notices are left out");
  }
}

void Job::end(std::optional<Error> error) {
  if (!state_) return;
  result_.rows.reset();
  encoder_.reset();
  encoded_batch_.reset();
  work_ = nullptr;
  try {
    state_->finish(/*has_succeeded=*/!error);
  } catch (const std::exception& failure) {
    if (!error) error = as_error(failure);
  }
  release_slot();
  if (error) error = state_->credentials.explained(*error);

  std::unique_lock lock(mutex_);
  if (result_.columns.empty()) status_.stats.rows = state_->writes.rows;
  status_ = current_status();
  // A job that was told to stop may notice through a refused allocation.
  const bool was_stopped = error && (error->code() == ErrorCode::Cancelled || error->code() == ErrorCode::OutOfMemory);
  status_.error = was_stopped ? stop_reason_.value_or(*error) : error;
  if (status_.error) {
    const std::string whole = status_.error->what();
    status_.error = state_->policies.concealed(*status_.error);
    if (whole != status_.error->what()) status_.withheld = whole;
  }
  status_.phase = phase_after(status_.error);
  log_.push_back(closing_line(status_));
  const std::unique_ptr<StatementState> state = std::move(state_);
  lock.unlock();
  jobs_.retire(shared_from_this());
  changed_.notify_all();
}

void Job::end_if_idle(const std::optional<Error>& error) {
  if (const std::unique_lock working(working_, std::try_to_lock); working) end(error);
}

void Job::cancel(const Error& reason) {
  {
    const std::scoped_lock lock(mutex_);
    if (!state_) return;
    if (!stop_reason_) stop_reason_ = reason;
    state_->context.cancellation.request();
    account_.close();
    state_->executor.connection().interrupt();
  }
  end_if_idle(Error(ErrorCode::Cancelled, reason.what()));
}

void Job::close() {
  if (status().phase == Phase::Fetching) end_if_idle(std::nullopt);
  cancel();
}

void Job::enforce_timeouts(Clock::duration idle) {
  const auto seconds = [](Clock::duration time) { return std::chrono::duration<double>(time).count(); };
  std::unique_lock lock(mutex_);
  std::optional<Error> reason = stop_reason_;
  const Clock::duration since = Clock::now() - touched_;
  if (is_working_ && timeout_ > Clock::duration() && worked_ + since > timeout_) {
    reason = {ErrorCode::TimedOut, fmt::format("the statement ran past its timeout of {:g} s", seconds(timeout_))};
  } else if (!is_working_ && idle > Clock::duration() && since > idle) {
    reason = {ErrorCode::TimedOut, fmt::format("no row was fetched for {:g} s, so the result was freed", seconds(idle)),
              Hint{"run it again; hive.server2.idle.operation.timeout sets that time"}};
  }
  lock.unlock();
  if (reason) cancel(*reason);
}

Job::Status Job::current_status() const {
  Status status = status_;
  if (!state_) return status;
  status.has_rows = status.phase == Phase::Fetching || state_->expects_rows;
  status.has_written = state_->has_written;
  status.progress = state_->progress();
  status.progress.elapsed = Clock::now() - began_;
  status.stats = state_->stats();
  status.stats.rows = status_.stats.rows;
  status.stats.elapsed_ms = 1000 * status.progress.elapsed.count();
  return status;
}

Job::Status Job::status() const {
  const std::scoped_lock lock(mutex_);
  return current_status();
}

Job::Status Job::await(Phase phase, Clock::duration patience) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return status_.phase >= phase; });
  return current_status();
}

std::vector<std::string> Job::log(std::size_t from_line) const {
  const std::scoped_lock lock(mutex_);
  return {log_.begin() + static_cast<std::ptrdiff_t>(std::min(from_line, log_.size())), log_.end()};
}

}  // namespace dipper::session
