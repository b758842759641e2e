#include "stats/verdict/goal.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/units.h"
#include "stats/results/metrics.h"
#include "stats/verdict/requirement.h"

namespace orderfs::stats {

Outcome outcome_of(const Results& results, int point, const std::string& arm) {
  Outcome worst = Outcome::holds;
  for (const Check& check : results.checks) {
    if (check.point != point || check.arm != arm || check.outcome == Outcome::holds) continue;
    if (worst != Outcome::fails) worst = check.outcome;
  }
  if (arm != results.arms.front() || results.searched.empty()) return worst;
  for (const std::string& text : results.require) {
    if (const Condition condition(text); condition.relative && !condition.allows(0))
      return Outcome::fails;
  }
  return worst;
}

std::vector<int> ranked_points(const Results& results, const std::string& arm) {
  Goal goal = results.goal;
  if (goal.name.empty()) {
    goal = {results.metrics[0], metric_named(results.metrics[0]).quantity == Quantity::rate};
  }
  const std::size_t key = std::ranges::find(results.swept, goal.name) - results.swept.begin();
  std::vector<std::pair<int, double>> places;
  for (int point = 0; point < std::ssize(results.points); ++point) {
    const ArmRuns runs(results, point, arm);
    std::optional<double> value;
    if (key < results.swept.size() && !runs.runs.empty()) {
      value = quantity_in(results.points[point][key]);
    } else if (const std::optional<ArmFigure> figure = runs.figure(goal.name)) {
      value = figure->mean;
    }
    const Outcome outcome = outcome_of(results, point, arm);
    places.emplace_back(outcome == Outcome::holds       ? 0
                        : outcome == Outcome::undecided ? 1
                                                        : 2,
                        !value          ? HUGE_VAL
                        : goal.maximise ? -*value
                                        : *value);
  }
  std::vector<int> points(places.size());
  std::iota(points.begin(), points.end(), 0);
  std::ranges::stable_sort(points, {}, [&](int point) { return places[point]; });
  return points;
}

bool beats_start(const Results& results) {
  const Goal& goal = results.goal;
  if (results.search.candidate.contains(goal.name)) {
    const auto start = quantity_in(results.setting(kStartArm, goal.name).value_or(""));
    const auto found = quantity_in(results.search.candidate.at(goal.name));
    return !start || (goal.maximise ? found > start : found < start);
  }
  const MetricComparison* found = results.verdict(0, kBestArm, goal.name);
  return found != nullptr &&
         found->change.verdict == metric_named(goal.name).verdict_on_rise(goal.maximise);
}

TextMap choose_best(const Results& results) {
  TextMap best;
  const auto meets = [&](int point, const std::string& arm) {
    return !ArmRuns(results, point, arm).runs.empty() &&
           outcome_of(results, point, arm) == Outcome::holds;
  };
  if (results.goal.name.empty() || results.trials) return best;
  if (results.searched.empty()) {
    const int point = ranked_points(results, results.arms.front()).front();
    for (std::size_t i = 0; i < results.swept.size() && meets(point, results.arms.front()); ++i)
      best[results.swept[i]] = results.points[point][i];
    return best;
  }
  const bool start_meets = meets(0, kStartArm);
  if (meets(0, kBestArm) && (beats_start(results) || !start_meets)) return results.search.candidate;
  for (const std::string& key : results.searched) {
    if (start_meets) best[key] = results.setting(kStartArm, key).value_or("");
  }
  return best;
}

bool answers_yes(const Results& results) {
  if (results.unmatched()) return false;
  return results.goal.name.empty() ? all_hold(results.checks) : !results.best.empty();
}

}  // namespace orderfs::stats
