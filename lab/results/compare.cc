#include "lab/results/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "lab/results/sample.h"

namespace orderfs::lab {
namespace {

// Half of the difference that put a benchmark of the sync pause in doubt in 2012.
constexpr double kSpacingTolerance = 0.02;

stats::ArmComparison compare_pairs(int point, const ArmRuns& baseline, const ArmRuns& other) {
  std::vector<double> baseline_tps;
  std::vector<double> differences;
  for (const stats::RunResult* run : other.runs) {
    const stats::RunResult* partner = baseline.repeat(run->repeat);
    if (partner == nullptr) continue;
    baseline_tps.push_back(partner->tps);
    differences.push_back(run->tps - partner->tps);
  }
  stats::ArmComparison comparison{.point = point,
                                  .arm = other.arm,
                                  .baseline = baseline.arm,
                                  .pairs = static_cast<int>(differences.size()),
                                  .baseline_tps = mean_of(baseline_tps),
                                  .tps = mean_of(baseline_tps) + mean_of(differences),
                                  .verdict = "one pair is too few to tell"};
  if (const std::optional<Interval> interval = mean_interval(differences)) {
    comparison.low = interval->low;
    comparison.high = interval->high;
    comparison.verdict = interval->low > 0    ? "faster"
                         : interval->high < 0 ? "slower"
                                              : "no detectable difference";
  }
  return comparison;
}

void warn_of_checkpoints(const ArmRuns& baseline, const ArmRuns& other, const std::string& place,
                         std::vector<std::string>& warnings) {
  const auto count = [](const ArmRuns& arm) {
    return mean_of(arm.each([](const auto& run) { return run.checkpoints.size(); }));
  };
  if (count(other) != count(baseline)) {
    warnings.push_back(fmt::format("unequal checkpoint counts{}: {:.3g} a run in {}, {:.3g} in {}",
                                   place, count(other), other.arm, count(baseline), baseline.arm));
  }
  const auto spacing = [](const ArmRuns& arm) {
    std::vector<double> values = arm.each([](const auto& run) { return run.checkpoint_spacing_s; });
    std::erase(values, 0.0);
    return mean_of(values);
  };
  const double ours = spacing(other);
  const double theirs = spacing(baseline);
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
    for (const stats::RunResult* run : arm.runs) {
      if (run->environment.contains(program)) versions.insert(run->environment.at(program));
    }
    if (versions.size() < 2) continue;
    warnings.push_back(fmt::format("the runs of {}{} used different {} versions: {} and {}",
                                   arm.arm, place, program, *versions.begin(), *versions.rbegin()));
  }
}

}  // namespace

ArmRuns::ArmRuns(const stats::Results& results, int point, std::string name)
    : arm(std::move(name)) {
  for (const stats::RunResult& run : results.runs) {
    if (run.ok() && run.point == point && run.arm == arm) runs.push_back(&run);
  }
}

const stats::RunResult* ArmRuns::repeat(int number) const {
  const auto found = std::find_if(
      runs.begin(), runs.end(), [&](const stats::RunResult* run) { return run->repeat == number; });
  return found == runs.end() ? nullptr : *found;
}

std::vector<double> ArmRuns::each(
    const std::function<double(const stats::RunResult&)>& figure) const {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const stats::RunResult* run : runs) values.push_back(figure(*run));
  return values;
}

std::vector<double> ArmRuns::each(const std::string& figure) const {
  std::vector<double> values;
  for (const stats::RunResult* run : runs) {
    if (run->figures.contains(figure)) values.push_back(run->figures.at(figure));
  }
  return values;
}

std::vector<double> ArmRuns::each_checkpoint(
    const std::function<double(const stats::LoggedCheckpoint&)>& figure) const {
  std::vector<double> values;
  for (const stats::RunResult* run : runs) {
    for (const auto& checkpoint : run->checkpoints) values.push_back(figure(checkpoint));
  }
  return values;
}

std::vector<double> ArmRuns::bin_tps() const {
  std::vector<double> values;
  for (const stats::RunResult* run : runs) {
    values.insert(values.end(), run->bins.tps.begin(), run->bins.tps.end());
  }
  return values;
}

std::vector<stats::ArmComparison> compare_arms(const stats::Results& results) {
  std::vector<stats::ArmComparison> comparisons;
  for (int point = 0; point < std::ssize(results.points); ++point) {
    const ArmRuns baseline(results, point, results.arms.front());
    for (std::size_t arm = 1; arm < results.arms.size(); ++arm) {
      auto comparison = compare_pairs(point, baseline, {results, point, results.arms[arm]});
      if (comparison.pairs > 0) comparisons.push_back(std::move(comparison));
    }
  }
  return comparisons;
}

std::vector<std::string> comparison_warnings(const stats::Results& results) {
  std::vector<std::string> warnings;
  for (int point = 0; point < std::ssize(results.points); ++point) {
    const std::string place = results.swept.empty() ? "" : " at " + results.point_label(point);
    const ArmRuns baseline(results, point, results.arms.front());
    for (const std::string& name : results.arms) {
      const ArmRuns arm(results, point, name);
      warn_of_mixed_builds(arm, place, warnings);
      if (!baseline.runs.empty() && !arm.runs.empty())
        warn_of_checkpoints(baseline, arm, place, warnings);
    }
  }
  return warnings;
}

}  // namespace orderfs::lab
