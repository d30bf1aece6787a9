#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "session/state.h"

namespace dipper::session {

/// All that one statement changes in folders and catalogs. It happens whole, or is undone when this object ends.
class Transaction {
 public:
  explicit Transaction(State& state) : state_(state) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Waits until no other writer has the tables of files among these. Call it once, and before the statement's first
  /// read if it removes files or changes a definition. A table without an id only has its location locked.
  /// Throws Conflict if a definition has changed since it was read.
  void lock(const std::vector<catalog::Table>& tables);
  /// The changes to the folders of the table at this location.
  lake::Commit& at(const std::string& location);

  /// `edit` changes the catalogs, at the moment at which the files' changes become visible. Throws InvalidArgument if
  /// those would change the rows of a table that is not locked.
  void commit(const std::function<void()>& edit);

 private:
  State& state_;
  std::vector<catalog::Table> locked_;
  std::map<const lake::Lake*, lake::Commit> commits_;
};

/// Repeats `try_lock` for `dipper.lock.timeout.ms`, and then throws LimitExceeded. `holder` names who is waited for.
void wait_for_lock(State& state, const std::string& holder, const std::function<bool()>& try_lock);

}  // namespace dipper::session
