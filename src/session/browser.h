#pragma once

#include "execution/result.h"
#include "statements/metadata.h"

namespace dipper::session {

struct StatementState;

/// What a client may list without writing SQL: the definitions, and the rows of the SHOW statements. Calls throw Error.
class Browser : public statements::Metadata {
 public:
  explicit Browser(StatementState& state);

  // The rows of the SHOW statements, for every database. They must be read before the browser ends.
  [[nodiscard]] execution::Result topics() const;
  [[nodiscard]] execution::Result pipes() const;
  [[nodiscard]] execution::Result indexes() const;
  [[nodiscard]] execution::Result jobs() const;
  [[nodiscard]] execution::Result job_log(const std::string& id) const;

 private:
  StatementState& state_;
};

}  // namespace dipper::session
