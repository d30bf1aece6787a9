#pragma once

#include <utility>

namespace dipper {

/// Runs a step when the scope ends, normally or by an exception. The step must not throw.
template <typename Step>
class Finally {
 public:
  explicit Finally(Step step) : step_(std::move(step)) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { step_(); }  // NOLINT(bugprone-exception-escape)

 private:
  Step step_;
};

}  // namespace dipper
