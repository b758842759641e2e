// This room turns runs into answers. In it these hold:
//
// 1. There is one estimator (interval.h), and no run is dropped for its outcome.
// 2. Failed runs take no part, and neither do their partners in a paired figure.
// 3. A figure is at full size, or it is left out; a verdict that the runs cannot bear is withheld.
#pragma once

#include <string>
#include <vector>

#include "stats/results/results.h"

namespace orderfs::stats {

// The runs of one arm at one point that succeeded, by repeat.
struct ArmRuns {
  ArmRuns(const Results& results, int at, std::string name);

  const RunResult* repeat(int number) const;
  // At full size, of the runs that have this figure and can convert it.
  std::vector<double> each_figure(const std::string& name) const;
  // Of those; nothing if there are none.
  std::optional<ArmFigure> figure(const std::string& name) const;
  // The largest of their steps (step_of).
  double step(const std::string& name) const;

  int point;
  std::string arm;
  std::vector<const RunResult*> runs;
  std::vector<const RunResult*> failed;
};

// Two sets of runs on one metric, at full size. If they are `paired`, that is by repeat, and
// `pairs` counts those in which both runs have the metric. Otherwise it is the lesser number of
// runs.
MetricComparison compare_runs(const ArmRuns& baseline, const ArmRuns& other,
                              const std::string& metric, bool paired,
                              const std::vector<Assumption>& assumptions);

// Fills in all that follows from the runs: figures, verdicts, checks, the best, and warnings.
void judge_results(Results& results);

}  // namespace orderfs::stats
