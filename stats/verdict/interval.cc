#include "stats/verdict/interval.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cassert>
#include <cmath>
#include <functional>
#include <vector>

#include "stats/results/sample.h"

namespace orderfs::stats {
namespace {

using Values = std::span<const double>;

// Two wild pairs can put the interval's end past what a double, and so JSON, holds.
constexpr double kLargestLogRatio = 100;

// Half of the last digit of a percentage, as it is shown.
constexpr double kUnseenShare = 0.0005;

double scatter_of(Values values) { return std::ranges::max(values) - std::ranges::min(values); }

// Rounding to a step adds step² / 12 to a variance.
double variance_of_mean(Values values, double least_variance) {
  const double deviation = deviation_of(values);
  return std::max(deviation * deviation, least_variance) / static_cast<double>(values.size());
}

Estimate unpaired_difference(Values baseline, Values other, double step) {
  Estimate result{mean_of(baseline), mean_of(other) - mean_of(baseline)};
  if (baseline.size() < 2 || other.size() < 2) return result;
  const double a = variance_of_mean(baseline, step * step / 12);
  const double b = variance_of_mean(other, step * step / 12);
  result.margin = 0;
  result.scatter = scatter_of(baseline) + scatter_of(other);
  if (a + b == 0) return result;
  const double share = a / (a + b);
  const double degrees = 1 / (share * share / static_cast<double>(baseline.size() - 1) +
                              (1 - share) * (1 - share) / static_cast<double>(other.size() - 1));
  result.margin = student_975(degrees) * std::sqrt(a + b);
  return result;
}

std::vector<double> logarithms(Values values) {
  std::vector<double> logs;
  for (const double value : values) logs.push_back(std::log(value));
  return logs;
}

Change change_by(const std::function<Estimate(Values, Values, double)>& estimate,
                 const Metric& metric, bool by_ratio, Values baseline, Values other, double step) {
  assert(!baseline.empty() && !other.empty());
  const auto positive = [](Values values) {
    return *std::min_element(values.begin(), values.end()) > 0;
  };
  Change change{.by_ratio = by_ratio && positive(baseline) && positive(other)};
  const Estimate found = change.by_ratio ? estimate(logarithms(baseline), logarithms(other), 0)
                                         : estimate(baseline, other, step);
  change.baseline = change.by_ratio ? std::exp(found.baseline) : found.baseline;
  const auto in_units = [&](double difference) {
    if (!change.by_ratio) return difference;
    return change.baseline * std::expm1(std::min(difference, kLargestLogRatio));
  };
  change.value = change.baseline + in_units(found.mean);
  if (!found.margin) return change;
  change.low = in_units(found.mean - *found.margin);
  change.high = in_units(found.mean + *found.margin);
  // Figures that never vary may still differ in a double's last digits.
  const double unit = change.by_ratio ? 1 : std::abs(found.baseline);
  const double unseen = unit * (metric.quantity == Quantity::harm ? 1e-12 : kUnseenShare);
  // A few counts often differ by the same number by chance, so those keep their interval.
  change.identical = found.scatter <= unseen && (step == 0 || std::abs(found.mean) <= unseen);
  change.verdict = std::abs(found.mean) <= std::max(*found.margin, change.identical ? unseen : 0)
                       ? Verdict::no_difference
                       : metric.verdict_on_rise(found.mean > 0);
  return change;
}

}  // namespace

double student_975(double degrees) {
  return boost::math::quantile(boost::math::students_t(degrees), 0.975);
}

ArmFigure mean_with_interval(const Metric& metric, Values values, double step) {
  const bool by_ratio = metric.by_ratio() && std::ranges::min(values) > 0;
  const Estimate found = paired_difference(
      std::vector(values.size(), 0.0), by_ratio ? logarithms(values) : values, by_ratio ? 0 : step);
  const auto at = [&](int side) {
    const double end = found.mean + side * found.margin.value_or(0);
    if (by_ratio) return std::exp(std::min(end, kLargestLogRatio));
    return std::ranges::min(values) < 0 ? end : std::max(0.0, end);
  };
  return {0, "", metric.name, static_cast<int>(values.size()), at(0), at(-1), at(1)};
}

Estimate paired_difference(Values baseline, Values other, double step,
                           const std::vector<Column>& known) {
  assert(baseline.size() == other.size());
  std::vector<double> differences(other.size());
  std::transform(other.begin(), other.end(), baseline.begin(), differences.begin(), std::minus());
  Estimate result{mean_of(baseline), mean_of(differences)};
  if (differences.size() < 2) return result;
  result.scatter = scatter_of(differences);
  const Fit fit(differences.size(), known);
  const double variance = fit.squared_residuals(differences) / fit.degrees_of_freedom();
  result.margin =
      student_975(fit.degrees_of_freedom()) *
      std::sqrt(std::max(variance, 2 * step * step / 12) / static_cast<double>(differences.size()));
  return result;
}

Change paired_change(const Metric& metric, Values baseline, Values other, double step) {
  const auto estimate = [](Values a, Values b, double least) {
    return paired_difference(a, b, least);
  };
  return change_by(estimate, metric, metric.by_ratio(), baseline, other, step);
}

Change change_over_machines(const Metric& metric, Values baseline, Values other, double step,
                            const std::vector<Column>& known) {
  const auto estimate = [&](Values a, Values b, double least) {
    return paired_difference(a, b, least, known);
  };
  const bool by_ratio = metric.by_ratio() || metric.quantity == Quantity::rate;
  return change_by(estimate, metric, by_ratio, baseline, other, step);
}

Change unpaired_change(const Metric& metric, Values baseline, Values other, double step) {
  return change_by(unpaired_difference, metric, metric.by_ratio(), baseline, other, step);
}

}  // namespace orderfs::stats
