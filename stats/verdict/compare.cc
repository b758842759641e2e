#include "stats/verdict/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "stats/results/full_size.h"
#include "stats/results/sample.h"
#include "stats/verdict/interval.h"
#include "stats/verdict/spread.h"
#include "stats/verdict/withhold.h"

namespace orderfs::stats {
namespace {

// With fewer transactions above it, a percentile is little more than the run's slowest one.
constexpr double kLeastInTail = 5;

// In the 2012 benchmark of the sync pause, one arm's checkpoints were 4% further apart, and that
// could explain its whole gain. This is half as much.
constexpr double kSpacingTolerance = 0.02;

// One side of a comparison.
struct ComparedRuns {
  // Those of `arm` that have the metric, and whose partners do, if they have to have any.
  ComparedRuns(const ArmRuns& arm, const ArmRuns* partners, const std::string& metric) {
    for (const RunResult* run : arm.runs) {
      const RunResult* partner = partners == nullptr ? run : partners->repeat(run->repeat);
      const std::optional<double> figure = figure_of(*run, metric);
      if (!figure || partner == nullptr || !figure_of(*partner, metric)) continue;
      runs.push_back(run);
      figures.push_back(*figure * full_size_factor(*run, metric).value_or(1));
    }
  }

  std::vector<const RunResult*> runs;
  std::vector<double> figures;
};

void warn_of_metric(const Results& results, const std::string& name,
                    std::vector<std::string>& warnings) {
  const Metric metric = metric_named(name);
  const std::string prefix = metric.group.empty() ? "" : group_column(metric.group, "");
  const std::optional<int> permille = permille_in(name.substr(prefix.size()), "latency");
  int lacking = 0;
  int thin = 0;
  for (const RunResult& run : results.runs) {
    if (!run.ok()) continue;
    const double count = figure_of(run, prefix + "tps").value_or(0) * (run.end_s - run.begin_s);
    if (!figure_of(run, name)) {
      ++lacking;
    } else if (permille && !run.shrunken() && count * (1000 - *permille) < 1000 * kLeastInTail) {
      ++thin;
    }
  }
  if (lacking > 0) {
    warnings.push_back(fmt::format(
        "{} is missing from {} of the runs, which its comparison leaves out", name, lacking));
  }
  if (thin > 0) {
    warnings.push_back(fmt::format(
        "{} rests on fewer than {} slower transactions in {} of the runs; measure for longer", name,
        kLeastInTail, thin));
  }
}

void warn_of_rerun(const Results& results, std::vector<std::string>& warnings) {
  const std::vector<std::string>& before = results.recipe.versions_before;
  for (const std::string& version : results.versions()) {
    if (before.empty() || std::count(before.begin(), before.end(), version) > 0) continue;
    warnings.push_back(fmt::format("this rerun used {}; the original used {}", version,
                                   fmt::join(before, " and ")));
  }
}

void warn_of_unequal_checkpoints(const ArmRuns& baseline, const ArmRuns& other,
                                 const std::string& place, std::vector<std::string>& warnings) {
  const auto count = [](const ArmRuns& arm) {
    return mean_of(arm.each([](const auto& run) { return run.checkpoints.size(); }));
  };
  if (count(other) != count(baseline)) {
    warnings.push_back(fmt::format("unequal checkpoint counts{}: {:.3g} a run in {}, {:.3g} in {}",
                                   place, count(other), other.arm, count(baseline), baseline.arm));
  }
  const double ours = mean_of(other.checkpoint_spacings());
  const double theirs = mean_of(baseline.checkpoint_spacings());
  if (ours == 0 || theirs == 0 || std::abs(ours / theirs - 1) <= kSpacingTolerance) return;
  const auto by_wal = [](const ArmRuns& arm) {
    return mean_of(arm.each_checkpoint([](const auto& one) { return one.cause == "wal"; })) == 1;
  };
  warnings.push_back(fmt::format("unequal checkpoint spacing{}: {:.1f} s in {}, {:.1f} s in {}; {}",
                                 place, ours, other.arm, theirs, baseline.arm,
                                 by_wal(other) && by_wal(baseline)
                                     ? "WAL volume starts them, so the faster arm has them sooner"
                                     : "rarer checkpoints alone can raise TPS"));
}

void warn_of_mixed_builds(const ArmRuns& arm, const std::string& place,
                          std::vector<std::string>& warnings) {
  for (const char* program : {"server", "orderfs"}) {
    std::set<std::string> versions;
    for (const RunResult* run : arm.runs) {
      if (run->environment.contains(program)) versions.insert(run->environment.at(program));
    }
    if (versions.size() < 2) continue;
    warnings.push_back(fmt::format("the runs of {}{} used different {} versions: {} and {}",
                                   arm.arm, place, program, *versions.begin(), *versions.rbegin()));
  }
}

}  // namespace

ArmRuns::ArmRuns(const Results& results, int point, std::string name) : arm(std::move(name)) {
  for (const RunResult& run : results.runs) {
    if (run.ok() && run.point == point && run.arm == arm) runs.push_back(&run);
  }
}

const RunResult* ArmRuns::repeat(int number) const {
  const auto found = std::find_if(runs.begin(), runs.end(),
                                  [&](const RunResult* run) { return run->repeat == number; });
  return found == runs.end() ? nullptr : *found;
}

std::vector<double> ArmRuns::each(const std::function<double(const RunResult&)>& figure) const {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const RunResult* run : runs) values.push_back(figure(*run));
  return values;
}

std::vector<double> ArmRuns::each_figure(const std::string& name) const {
  std::vector<double> values;
  for (const RunResult* run : runs) {
    if (const std::optional<double> value = full_size_figure(*run, name)) values.push_back(*value);
  }
  return values;
}

double ArmRuns::step(const std::string& name) const {
  double largest = 0;
  for (const RunResult* run : runs) largest = std::max(largest, step_of(*run, name));
  return largest;
}

std::vector<double> ArmRuns::each_checkpoint(
    const std::function<double(const LoggedCheckpoint&)>& figure) const {
  std::vector<double> values;
  for (const RunResult* run : runs) {
    for (const auto& checkpoint : run->checkpoints) values.push_back(figure(checkpoint));
  }
  return values;
}

std::vector<double> ArmRuns::checkpoint_spacings() const {
  std::vector<double> values = each_figure("checkpoint_spacing_s");
  std::erase(values, 0.0);
  return values;
}

std::vector<double> ArmRuns::bin_tps() const {
  std::vector<double> values;
  for (const RunResult* run : runs) {
    values.insert(values.end(), run->bins.tps.begin(), run->bins.tps.end());
  }
  return values;
}

MetricComparison compare_runs(const ArmRuns& baseline, const ArmRuns& other,
                              const std::string& metric, bool paired,
                              const std::vector<Assumption>& assumptions) {
  const ComparedRuns theirs(baseline, paired ? &other : nullptr, metric);
  const ComparedRuns ours(other, paired ? &baseline : nullptr, metric);
  MetricComparison comparison{
      .arm = other.arm,
      .metric = metric,
      .pairs = static_cast<int>(std::min(theirs.runs.size(), ours.runs.size()))};
  if (comparison.pairs == 0) return comparison;
  const Metric measured = metric_named(metric);
  const double step = std::max(baseline.step(metric), other.step(metric));
  Change& change = comparison.change;
  if (!paired) {
    change = unpaired_change(measured, theirs.figures, ours.figures, step);
  } else if (assumptions.empty()) {
    change = paired_change(measured, theirs.figures, ours.figures, step);
  } else {
    const AssumedMachines machines(assumptions, ours.runs);
    change =
        change_over_machines(measured, theirs.figures, ours.figures, step, machines.separable());
    comparison.spread = machines.spread(measured, theirs.figures, ours.figures);
  }
  if (std::string why = why_no_verdict(measured, theirs.runs, ours.runs, change); !why.empty())
    change.withhold(std::move(why));
  if (!change.has_interval()) comparison.spread = {};
  return comparison;
}

std::vector<MetricComparison> compare_arms(const Results& results,
                                           const std::vector<std::string>& metrics) {
  std::vector<MetricComparison> comparisons;
  for (int point = 0; point < std::ssize(results.points); ++point) {
    const ArmRuns baseline(results, point, results.arms.front());
    for (std::size_t arm = 1; arm < results.arms.size(); ++arm) {
      const ArmRuns other(results, point, results.arms[arm]);
      for (const std::string& metric : metrics) {
        MetricComparison comparison =
            compare_runs(baseline, other, metric, true, results.assumptions);
        comparison.point = point;
        multiply(comparison, 1 / stored_factor(results, comparison));
        if (comparison.pairs > 0) comparisons.push_back(std::move(comparison));
      }
    }
  }
  return comparisons;
}

void judge_results(Results& results) {
  results.verdicts = compare_arms(results, results.metrics);
  results.comparisons.clear();
  for (const auto& [point, arm, metric, pairs, change, spread] : compare_arms(results, {"tps"})) {
    results.comparisons.push_back({point, arm, results.arms.front(), pairs, change.baseline,
                                   change.value, change.low, change.high, change.verdict});
  }
  std::vector<std::string> warnings;
  for (const std::string& metric : results.metrics) warn_of_metric(results, metric, warnings);
  warn_of_rerun(results, warnings);
  for (int point = 0; point < std::ssize(results.points); ++point) {
    const std::string place = results.swept.empty() ? "" : " at " + results.point_label(point);
    const ArmRuns baseline(results, point, results.arms.front());
    for (const std::string& name : results.arms) {
      const ArmRuns arm(results, point, name);
      warn_of_mixed_builds(arm, place, warnings);
      if (!baseline.runs.empty() && !arm.runs.empty())
        warn_of_unequal_checkpoints(baseline, arm, place, warnings);
    }
  }
  results.warnings = std::move(warnings);
}

}  // namespace orderfs::stats
