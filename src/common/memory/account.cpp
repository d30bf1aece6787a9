#include "common/memory/account.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "common/memory/limit.h"

namespace dipper::memory {
namespace {

constexpr std::int64_t kStepBytes = std::int64_t{1} << 20;

struct ThreadLedger {
  Account* account = nullptr;
  /// What the account has not been told yet.
  std::int64_t unreported = 0;
  /// How much the thread may allocate until it next reports, whatever it frees.
  std::int64_t until_report = kStepBytes;
  /// The net growth since the thread last compared the process with its limit.
  std::int64_t growth = 0;
  bool may_new_fail = false;
  /// The reports since `may_new_fail` was set.
  std::int64_t reports = 0;
};

constinit thread_local ThreadLedger ledger;

void report() {
  const std::int64_t bytes = std::exchange(ledger.unreported, 0);
  if (ledger.account != nullptr) ledger.account->add(bytes);
  ledger.growth = std::max<std::int64_t>(ledger.growth + bytes, 0);
}

[[gnu::noinline]] void settle(std::size_t bytes) {
  ledger.until_report = kStepBytes;
  ++ledger.reports;
  report();
  if (ledger.growth < kStepBytes) return;
  ledger.growth = 0;
  const Account* account = ledger.account;
  const bool may_wait = account != nullptr && account->bytes() > Account::kSmallBytes;
  may_wait ? Limit::of_process().await_room(bytes, *account) : Limit::of_process().check();
}

/// Refunds the bytes, if the account is closed and no failure is being handled already.
bool refuse(std::size_t bytes) {
  if (ledger.account == nullptr || !ledger.account->is_closed() || std::uncaught_exceptions() > 0) return false;
  refund(bytes);
  return true;
}

}  // namespace

Account* Account::current() { return ledger.account; }

Account* switch_account(Account* account) {
  report();
  return std::exchange(ledger.account, account);
}

bool let_new_fail(bool is_allowed) {
  if (!ledger.may_new_fail) ledger.reports = 0;
  return std::exchange(ledger.may_new_fail, is_allowed);
}

void charge(std::size_t bytes) noexcept {
  ledger.unreported += static_cast<std::int64_t>(bytes);
  ledger.until_report -= static_cast<std::int64_t>(bytes);
  if (ledger.until_report <= 0) settle(bytes);
}

bool try_charge(std::size_t bytes) noexcept {
  charge(bytes);
  return std::cmp_less(bytes, kStepBytes) || !refuse(bytes);
}

bool try_charge_new(std::size_t bytes) noexcept {
  constexpr std::int64_t kSafeReports = 8;
  charge(bytes);
  if (!ledger.may_new_fail || ledger.reports <= kSafeReports || !refuse(bytes)) return true;
  ledger.may_new_fail = false;
  return false;
}

void refund(std::size_t bytes) noexcept {
  ledger.unreported -= static_cast<std::int64_t>(bytes);
  if (ledger.unreported < -kStepBytes) report();
}

void note_spillable(std::size_t bytes) noexcept {
  ledger.growth += static_cast<std::int64_t>(bytes);
  if (ledger.growth < kStepBytes) return;
  ledger.growth = 0;
  Limit::of_process().check();
}

}  // namespace dipper::memory
