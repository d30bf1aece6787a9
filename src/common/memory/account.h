#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

/// Tells which job holds how much memory, and holds the process to its limit.
namespace dipper::memory {

/// The memory of one job that cannot spill: what threads allocated while they worked for the job, less what they freed.
/// Each thread reports in steps of about a megabyte. Thread-safe.
class Account {
 public:
  /// A job that holds less than this is never held up.
  static constexpr std::int64_t kSmallBytes = std::int64_t{4} << 20;

  /// The account that the calling thread charges, or null.
  static Account* current();

  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  void add(std::int64_t bytes) { bytes_ += bytes; }
  /// Says that the job has been told to stop, and so is about to free its memory.
  void close() { is_closed_ = true; }
  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  std::atomic<std::int64_t> bytes_ = 0;
  std::atomic<bool> is_closed_ = false;
};

/// Makes the calling thread charge `account`, which may be null. Returns the account that it charged before.
Account* switch_account(Account* account);

/// While this object lives, its thread charges the account, which may be null.
class Charging {
 public:
  explicit Charging(Account* account) : before_(switch_account(account)) {}
  Charging(const Charging&) = delete;
  Charging& operator=(const Charging&) = delete;
  ~Charging() { switch_account(before_); }

 private:
  Account* before_;
};

/// Lets the calling thread's `operator new` fail once if its account is closed, which stops a long step that checks for
/// nothing else. A step that allocates little is never stopped. Turn this on only around code that survives a failure.
/// Returns the earlier choice.
bool let_new_fail(bool is_allowed);

/// An allocator calls one of the next three for each allocation. Past the process's limit, they wait a while for room.
void charge(std::size_t bytes) noexcept;
/// For an allocator whose callers expect failures. Refuses a large allocation if the account is closed.
[[nodiscard]] bool try_charge(std::size_t bytes) noexcept;
/// For `operator new`. Refuses only under `let_new_fail`.
[[nodiscard]] bool try_charge_new(std::size_t bytes) noexcept;
/// An allocator calls this when it frees.
void refund(std::size_t bytes) noexcept;
/// For memory that can spill, and so counts towards the process's limit but towards no account.
void note_spillable(std::size_t bytes) noexcept;

}  // namespace dipper::memory
