#pragma once

#include <vector>

#include "common/error.h"
#include "common/memory/account.h"

namespace dipper::engine {

/// Throws if the calling thread's job has been told to stop.
inline void stop_if_told() {
  const memory::Account* account = memory::Account::current();
  if (account != nullptr && account->is_closed()) throw Error(ErrorCode::Cancelled, "the statement was cancelled");
}

/// Empties scratch space and makes room in it. A job that is stopped while it waits for the memory never touches it.
template <typename T>
void renew_scratch(std::vector<T>& scratch, std::size_t room) {
  scratch.clear();
  if (room <= scratch.capacity()) return;
  scratch.reserve(room);
  stop_if_told();
}

}  // namespace dipper::engine
