#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include <memory>
#include <vector>

namespace dipper::engine::duck {

/// What the filters on a scan say about its row groups. The filters themselves still run.
class FilterHints {
 public:
  void note(const duckdb::LogicalGet& get, const duckdb::Expression& filter);

  [[nodiscard]] bool has_filters() const { return has_filters_; }

  /// Whether a filter compares a function of the column that never decreases, such as `year`.
  [[nodiscard]] bool has_range_test(duckdb::column_t column) const;
  /// False only if those filters pass no value in the range.
  [[nodiscard]] bool may_pass(duckdb::ClientContext& client, duckdb::column_t column, const duckdb::Value& least,
                              const duckdb::Value& greatest) const;

  void serialize(duckdb::Serializer& out) const;
  static FilterHints deserialize(duckdb::Deserializer& in);

 private:
  /// A comparison that holds at one end of a range if it holds anywhere in the range.
  struct RangeTest {
    duckdb::column_t column = 0;
    bool is_for_greatest = false;
    std::shared_ptr<const duckdb::Expression> test;
  };

  void note_comparison(const duckdb::LogicalGet& get, const duckdb::Expression& operand, duckdb::ExpressionType kind,
                       const duckdb::Expression& other);
  void add(RangeTest test);

  bool has_filters_ = false;

  std::vector<RangeTest> range_tests_;
};

}  // namespace dipper::engine::duck
