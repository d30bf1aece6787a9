#include "engine/files/parquet/row_filters.h"

#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <duckdb/planner/table_filter_state.hpp>
#include <duckdb/storage/table/column_segment.hpp>

#include <algorithm>
#include <vector>

#include "engine/duck/rewrites/dynamic_filters.h"

namespace dipper::engine::duck {
namespace {

using duckdb::SelectionVector;
using duckdb::TableFilterState;
using duckdb::UnifiedVectorFormat;

/// Keeps the selected rows that pass, in their order, and returns how many.
template <typename Test>
idx_t keep_rows(SelectionVector& selection, idx_t count, Test passes) {
  SelectionVector kept(count);
  idx_t size = 0;
  for (idx_t index = 0; index < count; ++index) {
    const idx_t row = selection.get_index(index);
    if (passes(row)) kept.set_index(size++, row);
  }
  selection.Initialize(kept);
  return size;
}

class WithinTopBound final : public duckdb::OptionalFilter {
 public:
  WithinTopBound(const OptionalFilter& filter, TopBound bound)
      : OptionalFilter(filter.child_filter->Copy()), bound_(std::move(bound)) {}

  idx_t FilterSelection(SelectionVector& selection, duckdb::Vector& values, UnifiedVectorFormat& format,
                        TableFilterState& state, idx_t rows, idx_t& count) const override {
    if (!bound_.data->initialized || count == 0) return count;
    const duckdb::unique_ptr<TableFilter> now = [&] {
      const std::scoped_lock lock(bound_.data->lock);
      return bound_.data->filter->Copy();
    }();
    SelectionVector within(selection);
    idx_t passed = count;
    duckdb::ColumnSegment::FilterSelection(within, values, format, *now, state, rows, passed);
    if (!bound_.keeps_nulls || format.validity.AllValid()) {
      selection.Initialize(within);
      return count = passed;
    }
    idx_t next = 0;
    return count = keep_rows(selection, count, [&](idx_t row) {
             if (next == passed || within.get_index(next) != row) {
               return !format.validity.RowIsValid(format.sel->get_index(row));
             }
             ++next;
             return true;
           });
  }

 private:
  TopBound bound_;
};

/// Each value of a dictionary is compared with each choice.
bool is_short_choice(const duckdb::TableFilter& filter) {
  constexpr std::size_t kMostChoices = 32;
  if (filter.filter_type == duckdb::TableFilterType::IN_FILTER) {
    return filter.Cast<duckdb::InFilter>().values.size() <= kMostChoices;
  }
  return filter.filter_type == duckdb::TableFilterType::CONJUNCTION_OR &&
         filter.Cast<duckdb::ConjunctionOrFilter>().child_filters.size() <= kMostChoices &&
         std::ranges::all_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters, [](const auto& choice) {
           return choice->filter_type == duckdb::TableFilterType::CONSTANT_COMPARISON;
         });
}

class OnDictionary final : public duckdb::ExpressionFilter {
 public:
  OnDictionary(const TableFilter& choice, const duckdb::LogicalType& type)
      : ExpressionFilter(choice.ToExpression(duckdb::BoundReferenceExpression(type, 0))), choice_(choice.Copy()) {}

  duckdb::FilterPropagateResult CheckStatistics(duckdb::BaseStatistics& bounds) const override {
    return choice_->CheckStatistics(bounds);
  }

 private:
  duckdb::unique_ptr<TableFilter> choice_;
};

class AmongRowNumbers final : public duckdb::OptionalFilter {
 public:
  explicit AmongRowNumbers(const duckdb::InFilter& list) : OptionalFilter(list.Copy()) {
    for (const duckdb::Value& number : list.values) wanted_.push_back(number.GetValue<std::int64_t>());
    std::ranges::sort(wanted_);
  }

  idx_t FilterSelection(SelectionVector& selection, duckdb::Vector& /*values*/, UnifiedVectorFormat& format,
                        TableFilterState& /*state*/, idx_t rows, idx_t& count) const override {
    if (count == 0) return count;
    const auto number = [&](idx_t row) {
      return UnifiedVectorFormat::GetData<std::int64_t>(format)[format.sel->get_index(row)];
    };
    const auto next = std::ranges::lower_bound(wanted_, number(0));
    if (next == wanted_.end() || *next > number(rows - 1)) return count = 0;
    return count =
               keep_rows(selection, count, [&](idx_t row) { return std::ranges::binary_search(wanted_, number(row)); });
  }

 private:
  std::vector<std::int64_t> wanted_;
};

}  // namespace

duckdb::unique_ptr<duckdb::TableFilter> for_rows(const duckdb::TableFilter& filter, const duckdb::LogicalType& type,
                                                 Filtered what) {
  using enum duckdb::TableFilterType;
  if (filter.filter_type == CONJUNCTION_AND) {
    auto all = duckdb::make_uniq<duckdb::ConjunctionAndFilter>();
    for (const auto& part : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
      all->child_filters.push_back(for_rows(*part, type, what == Filtered::Dictionary ? Filtered::Values : what));
    }
    return all;
  }
  if (filter.filter_type != OPTIONAL_FILTER) return filter.Copy();
  const auto& optional = filter.Cast<duckdb::OptionalFilter>();
  if (TopBound bound = TopBound::in(filter); bound.data) {
    return duckdb::make_uniq<WithinTopBound>(optional, std::move(bound));
  }
  if (what == Filtered::Dictionary && is_short_choice(*optional.child_filter)) {
    return duckdb::make_uniq<OnDictionary>(*optional.child_filter, type);
  }
  if (what == Filtered::RowNumbers && optional.child_filter->filter_type == IN_FILTER) {
    return duckdb::make_uniq<AmongRowNumbers>(optional.child_filter->Cast<duckdb::InFilter>());
  }
  return filter.Copy();
}

}  // namespace dipper::engine::duck
