#include "engine/duck/result_queue.h"

#include <algorithm>
#include <utility>

namespace dipper::engine::duck {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
constexpr std::size_t kReadyBytesPerThread = 2 * kMebibyte;
/// A sort hands each thread about 120,000 rows at a time, which must wait for the rows before them.
constexpr std::size_t kAheadBytesPerThread = 16 * kMebibyte;
/// One result takes at most one part in this many of the engine's memory.
constexpr std::size_t kMemoryParts = 32;

}  // namespace

std::size_t allocated_bytes(const formats::EncodedRows& rows) {
  std::size_t bytes = 0;
  for (const formats::PrintedCells& lane : rows.lanes) bytes += lane.allocated_bytes();
  return bytes;
}

ResultQueue::ResultQueue(std::size_t threads, std::size_t memory_bytes)
    : most_ready_bytes_(std::min(threads * kReadyBytesPerThread, memory_bytes / kMemoryParts)),
      most_ahead_bytes_(std::min(threads * kAheadBytesPerThread, memory_bytes / kMemoryParts)) {}

std::size_t ResultQueue::limit(std::size_t most) const { return std::max(kMebibyte, std::min(taken_bytes_, most)); }

bool ResultQueue::has_room(idx_t batch) const {
  return batch <= released_ ? ready_bytes_ < limit(most_ready_bytes_) : ahead_bytes_ < limit(most_ahead_bytes_);
}

std::optional<ResultQueue::Ticket> ResultQueue::admit(idx_t batch, const duckdb::InterruptState& task) {
  const std::scoped_lock lock(mutex_);
  // The reader works on the query only while it has nothing to send, or the other threads would fill the queue.
  const bool holds_up_reader = !ready_.empty() && std::this_thread::get_id() == reader_;
  if (holds_up_reader || !has_room(batch)) {
    blocked_.push_back({batch, task});
    return std::nullopt;
  }
  // A reader without a task encodes the chunk, so that a plan with one task still fills two threads.
  if (!encoder_ || (batch <= released_ && std::exchange(is_reader_idle_, false))) return Ticket();
  Ticket ticket{encoder_.get()};
  if (!spares_.empty()) {
    ticket.spare = std::move(spares_.back());
    spares_.pop_back();
    spare_bytes_ -= allocated_bytes(ticket.spare);
  }
  return ticket;
}

void ResultQueue::make_ready(Piece piece) {
  ready_bytes_ += piece.bytes;
  ready_.push_back(std::move(piece));
  became_ready_.notify_one();
}

void ResultQueue::push(idx_t batch, Piece piece) {
  const std::scoped_lock lock(mutex_);
  if (batch <= released_) return make_ready(std::move(piece));
  ahead_bytes_ += piece.bytes;
  ahead_.emplace(batch, std::move(piece));
}

void ResultQueue::release_up_to(idx_t batch) {
  const std::scoped_lock lock(mutex_);
  released_ = std::max(released_, batch);
  for (auto first = ahead_.begin(); first != ahead_.end() && first->first <= released_; first = ahead_.erase(first)) {
    ahead_bytes_ -= first->second.bytes;
    make_ready(std::move(first->second));
  }
}

std::optional<ResultQueue::Piece> ResultQueue::pop() {
  std::unique_lock lock(mutex_);
  reader_ = std::this_thread::get_id();
  std::optional<Piece> piece;
  if (!ready_.empty()) {
    piece = std::move(ready_.front());
    ready_.pop_front();
    ready_bytes_ -= piece->bytes;
    taken_bytes_ += piece->bytes;
  }
  const auto with_room = std::ranges::partition(blocked_, [&](const Blocked& each) { return !has_room(each.batch); });
  const std::vector<Blocked> woken(with_room.begin(), with_room.end());
  blocked_.erase(with_room.begin(), with_room.end());
  lock.unlock();
  for (const Blocked& each : woken) each.task.Callback();
  return piece;
}

void ResultQueue::await(std::chrono::microseconds patience) {
  std::unique_lock lock(mutex_);
  is_reader_idle_ = true;
  became_ready_.wait_for(lock, patience, [&] { return !ready_.empty(); });
  is_reader_idle_ = false;
}

void ResultQueue::encode_with(const SharedEncoder& encoder) {
  const std::scoped_lock lock(mutex_);
  if (!encoder_) encoder_ = encoder;
}

void ResultQueue::recycle(formats::EncodedRows used) {
  const std::scoped_lock lock(mutex_);
  const std::size_t bytes = allocated_bytes(used);
  if (bytes == 0 || spare_bytes_ + bytes > limit(released_ == 0 ? most_ready_bytes_ : most_ahead_bytes_)) return;
  spare_bytes_ += bytes;
  spares_.push_back(std::move(used));
}

}  // namespace dipper::engine::duck
