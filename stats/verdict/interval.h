// The mean of a set of runs, or how much it differs from another's, with a 95% interval.
//
// Times and amounts are positive and skewed, and a slow host or a bad checkpoint multiplies them.
// So their interval is Student's on the logarithms, and their means are geometric. The same goes
// for a rate over machines of different speeds. Other figures, and any that is 0 in some run, get
// Student's interval on the figures themselves.
#pragma once

#include <optional>
#include <span>

#include "stats/results/metrics.h"
#include "stats/verdict/fit.h"

namespace orderfs::stats {

// How much larger one figure is than another.
struct Estimate {
  double baseline = 0;  // the baseline's mean
  double mean = 0;
  std::optional<double> margin;  // half of the interval for `mean`; it needs two runs of each
  double scatter = 0;            // the most by which two repeats disagree
};

// For figures that were measured in pairs. If they move in steps of `step`, a few pairs can differ
// by exactly the same amount by chance, so the spread counts as at least that of rounding.
// What the `known` columns explain of the differences is not noise, and stays out of the interval.
Estimate paired_difference(std::span<const double> baseline, std::span<const double> other,
                           double step = 0, const std::vector<Column>& known = {});

// What multiplies the standard error.
double student_975(double degrees);

// No list may be empty.
ArmFigure mean_with_interval(const Metric& metric, std::span<const double> values, double step = 0);
Change paired_change(const Metric& metric, std::span<const double> baseline,
                     std::span<const double> other, double step = 0);
// For pairs that each had a machine of their own.
Change change_over_machines(const Metric& metric, std::span<const double> baseline,
                            std::span<const double> other, double step,
                            const std::vector<Column>& known);
// For runs that have no partners. The interval is Welch's.
Change unpaired_change(const Metric& metric, std::span<const double> baseline,
                       std::span<const double> other, double step = 0);

}  // namespace orderfs::stats
