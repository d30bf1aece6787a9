#pragma once

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include <optional>
#include <string>

#include "engine/duck/bound_kernel.h"

namespace dipper::engine::duck {

/// Runs one call's kernel on one thread. Constant arguments are computed once for a vector. If the only argument that
/// varies comes with a dictionary, as a Parquet column often does, each entry is computed once and the result has a
/// dictionary too.
class KernelRunner final : public duckdb::FunctionLocalState {
 public:
  /// The call must outlive the runner.
  explicit KernelRunner(const duckdb::BoundFunctionExpression& call);

  void run(duckdb::DataChunk& arguments, duckdb::Vector& result);

 private:
  void compute(std::vector<duckdb::Vector> inputs, duckdb::Vector& result, std::size_t rows);
  /// Whether `entries_` holds the results for the dictionary of the argument at `place`.
  bool has_entries(duckdb::DataChunk& arguments, std::size_t place);

  const BoundKernel& bound_;
  Kernel kernel_;
  /// The only argument that varies. Empty if dictionaries are not used.
  std::optional<std::size_t> varying_;
  std::string dictionary_id_;
  /// The rows so far that came with that dictionary.
  std::size_t dictionary_rows_ = 0;
  duckdb::buffer_ptr<duckdb::VectorChildBuffer> entries_;
};

}  // namespace dipper::engine::duck
