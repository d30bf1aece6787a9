// Variance, covariance and regression.
#include <cmath>

#include "engine/aggregates/moments.h"
#include "engine/functions/call.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

using std::string_view;

Function distribution(string_view names, string_view summary, int lost_degrees, bool is_root) {
  return {
      names, summary, {{"(double x) -> double", spread_of_values(lost_degrees, is_root)}}, Function::Use::Aggregate};
}

Function of_pairs(string_view name, string_view summary, Statistic statistic) {
  return {name, summary, {{"(double y, double x) -> double", statistic_of_pairs(statistic)}}, Function::Use::Aggregate};
}

/// An ordinary aggregate of one argument, over the rows in which the other is not NULL.
Function where_paired(string_view name, string_view summary, string_view aggregate, std::size_t side) {
  const auto bind = [=](Binding& of) {
    const Typed paired =
        call("if", {call("isnotnull", {of.arguments[1 - side]}, of.dialect), of.arguments[side], null_of(Kind::Void)},
             of.dialect);
    return call(aggregate, {paired}, of.dialect, of.aggregate);
  };
  return {name, summary, {{"(number y, number x) -> number", bind}}, Function::Use::Aggregate};
}

std::optional<double> determination(const Moments& m) {
  return only_if(m.xx != 0, m.yy == 0 ? 1 : m.xy * m.xy / m.yy / m.xx);
}

}  // namespace

Functions statistics_functions() {
  return {
      distribution("var_pop variance", "The population variance.", 0, false),
      distribution("var_samp", "The sample variance.", 1, false),
      distribution("stddev_pop stddev std", "The population standard deviation.", 0, true),
      distribution("stddev_samp", "The sample standard deviation.", 1, true),
      of_pairs("covar_pop", "The population covariance.",
               [](const Moments& m) { return std::optional(m.xy / m.count); }),
      of_pairs("covar_samp", "The sample covariance.",
               [](const Moments& m) { return only_if(m.count > 1, m.xy / (m.count - 1)); }),
      of_pairs(
          "corr", "Pearson's correlation.",
          [](const Moments& m) { return only_if(m.xx != 0 && m.yy != 0, m.xy / std::sqrt(m.xx) / std::sqrt(m.yy)); }),
      of_pairs("regr_slope", "The slope of the least-squares line.",
               [](const Moments& m) { return only_if(m.xx != 0, m.xy / m.xx); }),
      of_pairs("regr_intercept", "Where that line meets the y axis.",
               [](const Moments& m) { return only_if(m.xx != 0, m.mean_y - (m.xy / m.xx * m.mean_x)); }),
      of_pairs("regr_r2", "The coefficient of determination.", determination),
      of_pairs("regr_sxx", "The sum of the squared deviations of `x`.",
               [](const Moments& m) { return std::optional(m.xx); }),
      of_pairs("regr_syy", "The sum of the squared deviations of `y`.",
               [](const Moments& m) { return std::optional(m.yy); }),
      of_pairs("regr_sxy", "The sum of the products of the deviations.",
               [](const Moments& m) { return std::optional(m.xy); }),
      where_paired("regr_count", "The pairs in which neither is NULL.", "count", 0),
      where_paired("regr_avgx", "The mean of `x` over those pairs.", "avg", 1),
      where_paired("regr_avgy", "The mean of `y` over those pairs.", "avg", 0),
  };
}

}  // namespace dipper::engine
