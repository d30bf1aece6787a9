// Percentiles and histograms.
#include "engine/aggregates/parameters.h"
#include "engine/aggregates/quantiles.h"
#include "engine/functions/families.h"

namespace dipper::engine {
namespace {

double limit_on_bins(const Binding& call, std::size_t index) {
  if (call.known(index).integer() < 2) call.refuse("needs at least 2 bins");
  return static_cast<double>(call.known(index).integer());
}

/// Calls the accumulator on the first argument alone.
Typed accumulate_with(Binding& call, Parameters parameters, Type result) {
  call.key = with_parameters(std::move(call.key), parameters);
  call.arguments.erase(call.arguments.begin() + 1, call.arguments.end());
  return call.accumulate(std::move(result));
}

Typed bind_percentile(Binding& call) {
  const bool several = call.type(1).kind == Kind::Array;
  call.convert(1, several ? Type::array(Kind::Double) : Kind::Double);
  std::vector<double> parameters;
  for (const Value& fraction : several ? call.known(1).items() : Value::Items{call.known(1)}) {
    if (fraction.is_null() || !(fraction.real() >= 0 && fraction.real() <= 1)) {
      call.refuse("takes fractions from 0 to 1");
    }
    parameters.push_back(fraction.real());
  }
  if (call.arguments.size() > 2) parameters.push_back(limit_on_bins(call, 2));
  return accumulate_with(call, parameters, call.type(1));
}

Typed bind_histogram(Binding& call) { return accumulate_with(call, std::vector{limit_on_bins(call, 1)}, call.result); }

Function percentile(std::string_view names, std::string_view summary, std::string_view signature,
                    Quantiles::Method method) {
  return {names, summary, {{signature, bind_percentile, percentiles(method)}}, Function::Use::Aggregate};
}

}  // namespace

Functions distribution_functions() {
  using enum Quantiles::Method;
  return {
      percentile("percentile percentile_cont",
                 "The exact percentile, between the two nearest values, for a fraction or an array of them. Also "
                 "`percentile_cont(0.5) WITHIN GROUP (ORDER BY x)`.",
                 "(double x, any fraction) -> any", Continuous),
      percentile("percentile_disc", "The first value at or past the fraction.", "(double x, any fraction) -> any",
                 Discrete),
      percentile("percentile_approx", "A percentile from a histogram, in bounded memory.",
                 "(double x, any fraction, int bins = 10000) -> any", Approximate),
      {"histogram_numeric",
       "The centres and counts of bins that follow the data.",
       {{"(double x, int bins) -> array<struct<x:double,y:double>>", bind_histogram,
         AccumulatorFactory(numeric_histogram)}},
       Function::Use::Aggregate},
  };
}

}  // namespace dipper::engine
