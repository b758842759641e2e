#include "stats/verdict/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "stats/results/metrics.h"
#include "stats/results/sample.h"
#include "stats/verdict/compare.h"

namespace orderfs::stats {
namespace {

// With fewer transactions above it, a percentile is little more than the run's slowest one.
constexpr double kLeastInTail = 5;

// In the 2012 benchmark of the sync pause, one arm's checkpoints were 4% further apart, and that
// could explain its whole gain. This is half as much.
constexpr double kSpacingTolerance = 0.02;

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
  const auto count = [](const ArmRuns& arm) { return mean_of(arm.each_figure("checkpoints")); };
  const auto spacing = [](const ArmRuns& arm) {
    std::vector<double> values = arm.each_figure("checkpoint_spacing_s");
    std::erase(values, 0.0);
    return mean_of(values);
  };
  if (count(other) != count(baseline)) {
    warnings.push_back(fmt::format("unequal checkpoint counts{}: {:.3g} a run in {}, {:.3g} in {}",
                                   place, count(other), other.arm, count(baseline), baseline.arm));
  }
  const double ours = spacing(other);
  const double theirs = spacing(baseline);
  if (ours == 0 || theirs == 0 || std::abs(ours / theirs - 1) <= kSpacingTolerance) return;
  const auto by_wal = [](const ArmRuns& arm) {
    return std::ranges::all_of(arm.runs, [](const RunResult* run) {
      return std::ranges::all_of(run->checkpoints, [](auto& one) { return one.cause == "wal"; });
    });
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

std::vector<std::string> warnings_of(const Results& results) {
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
  return warnings;
}

}  // namespace orderfs::stats
