// Variance, covariance and regression.
#include <cmath>

#include "engine/functions/call.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

using std::string_view;

/// Hive computes a variance from the sum of squares. Dipper gives those digits while they are sound, and DuckDB's
/// stable result when they have cancelled out.
std::optional<double> variance(std::int64_t count, double sum, double squares, double stable,
                               std::int64_t lost_degrees) {
  if (count <= lost_degrees) return std::nullopt;
  const auto size = static_cast<double>(count);
  const double deviations = squares - (sum * sum / size);
  const bool sound = std::abs(deviations - (stable * size)) <= 1e-9 * stable * size;
  return (sound ? deviations : stable * size) / (size - static_cast<double>(lost_degrees));
}

Function distribution(string_view names, string_view summary, int lost_degrees, bool root) {
  const auto bind = [=](Binding& of) {
    const auto total = [&](const char* function, const Typed& value, Kind kind) {
      return of.aggregate({function, {value}, kind});
    };
    const Typed& x = of.arguments[0];
    const Typed result = call_kernel("$variance",
                                     {total("count", x, Kind::BigInt), total("sum", x, Kind::Double),
                                      total("sum", of.sql("({0} * {0})", Kind::Double), Kind::Double),
                                      total("var_pop", x, Kind::Double), integer_constant(lost_degrees)},
                                     Kind::Double);
    return root ? call("sqrt", {result}, of.dialect) : result;
  };
  return {names, summary, {{"(double x) -> double", bind}}, Function::Use::Aggregate};
}

/// Means and sums of products of deviations, over the pairs in which neither is NULL.
struct Moments {
  double count = 0;
  double mean_x = 0;
  double mean_y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;

  void add(double x, double y) {
    const double dx = x - mean_x;
    const double dy = y - mean_y;
    count += 1;
    mean_x += dx / count;
    mean_y += dy / count;
    xy += dx * (y - mean_y);
    xx += dx * (x - mean_x);
    yy += dy * (y - mean_y);
  }

  void add(const Moments& other) {
    const double total = count + other.count;
    const double dx = mean_x - other.mean_x;
    const double dy = mean_y - other.mean_y;
    const double weight = count * other.count / total;
    if (count == 0 || other.count == 0) {
      if (count == 0) *this = other;
      return;
    }
    *this = {total,
             ((mean_x * count) + (other.mean_x * other.count)) / total,
             ((mean_y * count) + (other.mean_y * other.count)) / total,
             xx + other.xx + (dx * dx * weight),
             yy + other.yy + (dy * dy * weight),
             xy + other.xy + (dx * dy * weight)};
  }
};

using Statistic = std::optional<double> (*)(const Moments&);

class Pairs final : public Accumulator {
 public:
  explicit Pairs(Statistic statistic) : statistic_(statistic) {}

  void add(Arguments arguments, std::size_t begin, std::size_t end) override {
    for (std::size_t row = begin; row < end; ++row) {
      if (!arguments[0].is_null(row) && !arguments[1].is_null(row)) {
        moments_.add(arguments[1].real(row), arguments[0].real(row));
      }
    }
  }
  void merge(const Accumulator& other) override { moments_.add(dynamic_cast<const Pairs&>(other).moments_); }
  void finish(formats::ColumnWriter& result, std::size_t row) const override {
    detail::store(result, row, moments_.count > 0 ? statistic_(moments_) : std::nullopt);
  }

 private:
  Statistic statistic_;
  Moments moments_;
};

Function of_pairs(string_view name, string_view summary, Statistic statistic) {
  return {name, summary, {{"(double y, double x) -> double", accumulator<Pairs>(statistic)}}, Function::Use::Aggregate};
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
      {"$variance", "", {{"(any parts...) -> double", rowwise(variance)}}},
  };
}

}  // namespace dipper::engine
