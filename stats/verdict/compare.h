// Compares arms. Failed runs take no part, and neither do their partners in a paired figure.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stats/results/results.h"

namespace orderfs::stats {

// The runs of one arm at one point that succeeded, by repeat.
struct ArmRuns {
  ArmRuns(const Results& results, int point, std::string name);

  const RunResult* repeat(int number) const;
  std::vector<double> each(const std::function<double(const RunResult&)>& figure) const;
  // At full size, of the runs that have this figure and can convert it.
  std::vector<double> each_figure(const std::string& name) const;
  // The largest of their steps (step_of).
  double step(const std::string& name) const;
  // Of all their checkpoints.
  std::vector<double> each_checkpoint(
      const std::function<double(const LoggedCheckpoint&)>& figure) const;
  // At full size, of the runs in which two checkpoints began.
  std::vector<double> checkpoint_spacings() const;
  // Of all their bins.
  std::vector<double> bin_tps() const;

  std::string arm;
  std::vector<const RunResult*> runs;
};

// Two sets of runs on one metric, at full size. If they are `paired`, that is by repeat, and
// `pairs` counts those in which both runs have the metric. Otherwise it is the lesser number of
// runs.
MetricComparison compare_runs(const ArmRuns& baseline, const ArmRuns& other,
                              const std::string& metric, bool paired,
                              const std::vector<Assumption>& assumptions);

// Each arm against the first on each of `metrics`, at each point that has a pair.
std::vector<MetricComparison> compare_arms(const Results& results,
                                           const std::vector<std::string>& metrics);

// Fills in the verdicts, the comparisons and the warnings: what else differs between the arms, and
// could explain a verdict or weaken it.
void judge_results(Results& results);

}  // namespace orderfs::stats
