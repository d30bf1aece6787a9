#include "engine/files/parquet/row_filters.h"

#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <duckdb/planner/filter/selectivity_optional_filter.hpp>
#include <duckdb/planner/table_filter_state.hpp>
#include <duckdb/storage/table/column_segment.hpp>

#include <algorithm>
#include <vector>

#include "engine/duck/rewrites/dynamic_filters.h"
#include "engine/files/parquet/number_range.h"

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
    if (NumberRange range; range.narrow(now->Cast<duckdb::ConstantFilter>())) {
      return count = range.select(format, bound_.keeps_nulls, selection, count);
    }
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

/// It is not optional, but DuckDB lets only that kind of filter select rows in a way of its own.
class WithinRange final : public duckdb::OptionalFilter {
 public:
  WithinRange() : OptionalFilter(duckdb::make_uniq<duckdb::ConjunctionAndFilter>()) {}

  [[nodiscard]] bool is_empty() const {
    return child_filter->Cast<duckdb::ConjunctionAndFilter>().child_filters.empty();
  }
  /// Returns whether this now does the filter's work.
  bool take(const TableFilter& filter) {
    if (filter.filter_type != duckdb::TableFilterType::CONSTANT_COMPARISON ||
        !range_.narrow(filter.Cast<duckdb::ConstantFilter>()))
      return false;
    child_filter->Cast<duckdb::ConjunctionAndFilter>().child_filters.push_back(filter.Copy());
    return true;
  }

  idx_t FilterSelection(SelectionVector& selection, duckdb::Vector& /*values*/, UnifiedVectorFormat& format,
                        TableFilterState& /*state*/, idx_t /*rows*/, idx_t& count) const override {
    return count = range_.select(format, /*keeps_nulls=*/false, selection, count);
  }

 private:
  NumberRange range_;
};

/// Each value of a dictionary is compared with each choice.
bool is_short_choice(const duckdb::TableFilter& filter) {
  constexpr std::size_t kMostChoices = 32;
  if (filter.filter_type == duckdb::TableFilterType::IN_FILTER)
    return filter.Cast<duckdb::InFilter>().values.size() <= kMostChoices;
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

duckdb::unique_ptr<duckdb::TableFilter> part_for_rows(const duckdb::TableFilter& filter, Filtered what) {
  if (filter.filter_type != duckdb::TableFilterType::OPTIONAL_FILTER) return filter.Copy();
  const auto& optional = filter.Cast<duckdb::OptionalFilter>();
  if (TopBound bound = TopBound::in(filter); bound.data)
    return duckdb::make_uniq<WithinTopBound>(optional, std::move(bound));
  if (what == Filtered::RowNumbers && optional.child_filter->filter_type == duckdb::TableFilterType::IN_FILTER) {
    return duckdb::make_uniq<AmongRowNumbers>(optional.child_filter->Cast<duckdb::InFilter>());
  }
  return filter.Copy();
}

void list_parts(const duckdb::TableFilter& filter, std::vector<const duckdb::TableFilter*>& parts) {
  if (filter.filter_type != duckdb::TableFilterType::CONJUNCTION_AND) return parts.push_back(&filter);
  for (const auto& part : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) list_parts(*part, parts);
}

/// Null unless the filter is one that DuckDB may leave out.
const duckdb::TableFilter* optional_test(const duckdb::TableFilter& filter) {
  const bool is_optional = filter.filter_type == duckdb::TableFilterType::OPTIONAL_FILTER;
  return is_optional ? filter.Cast<duckdb::OptionalFilter>().child_filter.get() : nullptr;
}

}  // namespace

duckdb::unique_ptr<duckdb::TableFilter> for_rows(const duckdb::TableFilter& filter, const duckdb::LogicalType& type,
                                                 Filtered what) {
  using duckdb::SelectivityOptionalFilter;
  const bool is_on_dictionary = what == Filtered::Dictionary;
  if (const auto* choice = optional_test(filter); choice != nullptr && is_on_dictionary && is_short_choice(*choice)) {
    return duckdb::make_uniq<OnDictionary>(*choice, type);
  }
  std::vector<const duckdb::TableFilter*> parts;
  list_parts(filter, parts);
  auto required = duckdb::make_uniq<WithinRange>();
  auto of_joins = duckdb::make_uniq<WithinRange>();
  duckdb::vector<duckdb::unique_ptr<duckdb::TableFilter>> tests;
  for (const duckdb::TableFilter* part : parts) {
    const duckdb::TableFilter* optional = optional_test(*part);
    const bool is_taken = optional != nullptr ? of_joins->take(*optional) : !is_on_dictionary && required->take(*part);
    if (!is_taken) tests.push_back(part_for_rows(*part, what));
  }
  if (!of_joins->is_empty()) {
    tests.insert(tests.begin(), duckdb::make_uniq<SelectivityOptionalFilter>(
                                    std::move(of_joins), SelectivityOptionalFilter::MIN_MAX_THRESHOLD,
                                    SelectivityOptionalFilter::MIN_MAX_CHECK_N));
  }
  // The reader fetches a remote file's other columns lazily unless its filters are of the optional kind.
  if (tests.size() == 1 && required->is_empty()) return std::move(tests[0]);
  if (!required->is_empty()) tests.insert(tests.begin(), std::move(required));
  auto all = duckdb::make_uniq<duckdb::ConjunctionAndFilter>();
  all->child_filters = std::move(tests);
  return all;
}

}  // namespace dipper::engine::duck
