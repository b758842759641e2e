#include "lab/search/goal_search.h"

#include <algorithm>
#include <cmath>

#include "stats/results/full_size.h"
#include "stats/results/sample.h"
#include "stats/verdict/interval.h"
#include "stats/verdict/requirement.h"

namespace orderfs::lab {
namespace {

constexpr double kSureEnough = 0.8;
constexpr int kRunsOfStart = 2;  // for a requirement that is a change from it
constexpr int kRunsOfLeader = 3;
// Beyond this factor, as a logarithm, a miss counts less and less. A latency can be a thousand
// times its bound, and only its course near the bound is of use.
constexpr double kNearMiss = 0.3;
// Less noise than this needs no repeats, and less gain is not worth a run.
constexpr double kLeastGain = 0.01;
// A key that moves a figure by less than this, as a logarithm, does not matter.
constexpr double kLeastEffect = 0.03;

}  // namespace

GoalSearch::GoalSearch(Axes axes, const stats::Results& question, int runs, std::uint64_t seed,
                       Trials trials)
    : axes_(axes), question_(question), runs_(runs), seed_(seed), trials_(trials) {
  model_goal();
  model_requirements();
  choose_leader();
}

void GoalSearch::model_goal() {
  const stats::Goal& goal = question_.goal;
  if (std::ranges::count(axes_, goal.name, &Axis::key) != 0) return;
  std::vector<double> sizes;
  for (const Trial& trial : trials_) {
    const auto figure = trial.run ? stats::full_size_figure(*trial.run, goal.name) : std::nullopt;
    if (figure && *figure != 0) sizes.push_back(std::abs(*figure));
  }
  const double unit = sizes.empty() ? 1 : std::ranges::min(sizes) / 2;
  cost_ = surrogate_of(axes_, trials_, [&](const stats::RunResult& run) -> std::optional<double> {
    const std::optional<double> figure = stats::full_size_figure(run, goal.name);
    if (!figure) return std::nullopt;
    return (goal.maximise ? -1 : 1) * logarithm_of(*figure, unit);
  });
}

void GoalSearch::model_requirements() {
  // The confirmation's interval has to clear the bound, even if its mean is a little unlucky.
  const double in_noises =
      (stats::student_975(question_.repeats - 1) + 1) / std::sqrt(question_.repeats);
  for (const std::string& text : question_.require) {
    const stats::Condition condition(text);
    std::vector<double> starts;
    for (const auto& [point, repeat, run] : trials_) {
      const auto figure = run ? stats::full_size_figure(*run, condition.column) : std::nullopt;
      if (point.empty() && figure) starts.push_back(*figure);
    }
    const double bound =
        condition.relative ? stats::mean_of(starts) * (1 + condition.bound / 100) : condition.bound;
    const double unit = bound == 0 ? 1 : std::abs(bound) / 10;
    const auto slack =
        surrogate_of(axes_, trials_, [&](const stats::RunResult& run) -> std::optional<double> {
          const std::optional<double> figure = stats::full_size_figure(run, condition.column);
          if (!figure) return std::nullopt;
          if (*figure == bound) return condition.or_equal ? kNearMiss : -kNearMiss;
          const double above = logarithm_of(*figure, unit) - logarithm_of(bound, unit);
          return kNearMiss * std::asinh((condition.upper ? -above : above) / kNearMiss);
        });
    if (slack)
      constraints_.push_back(
          {*slack, in_noises * slack->noise() * (condition.relative ? std::sqrt(2) : 1)});
  }
  const auto spoiled = [&](const Trial& trial) { return trial.run && !sound(*trial.run); };
  if (std::ranges::none_of(trials_, spoiled)) return;
  const auto soundness = surrogate_of(
      axes_, trials_, [&](const stats::RunResult& run) { return sound(run) ? 1 : -1; });
  if (soundness) constraints_.push_back({*soundness});
}

// A flagged run passes no requirement, and one that missed its rate did less than the others.
bool GoalSearch::sound(const stats::RunResult& run) const {
  return run.ok() && std::ranges::none_of(run.flags, [&](const stats::RunFlag& flag) {
           return !question_.require.empty() || flag.kind == stats::RunFlag::missed_rate;
         });
}

void GoalSearch::choose_leader() {
  const auto standing = [&](const Point& point) {
    const bool spoiled = std::ranges::any_of(trials_, [&](const Trial& trial) {
      return trial.point == point && trial.run && !sound(*trial.run);
    });
    const double chance = spoiled ? 0 : chance_at(point);
    double shortfall = 0;
    for (const auto& [slack, margin] : constraints_)
      shortfall += std::max(0.0, margin - slack.at(point).mean);
    return chance >= kSureEnough ? std::tuple(0, cost_at(point).mean, 0.0)
                                 : std::tuple(1, shortfall, -chance);
  };
  std::optional<std::tuple<int, double, double>> best;
  for (const auto& [point, repeat, run] : trials_) {
    if (point.empty() || !run || !run->ok()) continue;
    const auto own = standing(point);
    if (best && own >= *best) continue;
    best = own;
    leader_ = point;
    leader_meets_ = std::get<0>(own) == 0;
  }
}

int GoalSearch::runs_at(const Point& point) const {
  return static_cast<int>(std::ranges::count(trials_, point, &Trial::point));
}

Surrogate::Belief GoalSearch::cost_at(const Point& point) const {
  if (cost_) return cost_->at(point);
  const std::size_t i = std::ranges::find(axes_, question_.goal.name, &Axis::key) - axes_.begin();
  if (i == axes_.size()) return {};  // no run has the figure
  return {(question_.goal.maximise ? -1 : 1) * axes_[i].levels[point[i]].place};
}

double GoalSearch::chance_at(const Point& point) const {
  double chance = 1;
  for (const auto& [slack, margin] : constraints_) chance *= slack.at(point).chance_above(margin);
  return chance;
}

std::vector<const Surrogate*> GoalSearch::models() const {
  std::vector<const Surrogate*> all;
  if (cost_) all.push_back(&*cost_);
  for (const Constraint& constraint : constraints_) all.push_back(&constraint.slack);
  return all;
}

Point GoalSearch::next() const {
  const auto is_change = [](const std::string& text) { return stats::Condition(text).relative; };
  if (std::ranges::any_of(question_.require, is_change) && runs_at({}) < kRunsOfStart) return {};
  const int made = static_cast<int>(trials_.size()) - runs_at({});
  const int spread = std::clamp(runs_ / 4, 3, 2 * static_cast<int>(axes_.size()) + 2);
  if (made < spread || leader_.empty())
    return spread_point(axes_, made % spread, spread, seed_ + made / spread);
  // Its first run may have been its luck, and repeats are what shows the noise.
  const bool late = 4 * std::ssize(trials_) >= 3 * runs_;
  const bool noisy = std::ranges::any_of(
      models(), [](const Surrogate* model) { return model->noise() > kLeastGain; });
  if (noisy && (late || made % 6 == 5) && runs_at(leader_) < kRunsOfLeader) return leader_;
  const double to_beat = cost_at(leader_).mean - (cost_ ? kLeastGain : 0);
  const auto promise = [&](const Point& point) {
    const double gain = leader_meets_ ? cost_at(point).expected_fall_from(to_beat) : 1;
    return gain * chance_at(point) / (1 + runs_at(point));
  };
  return highest_point(axes_, promise, {leader_}, seed_ + made);
}

std::vector<std::string> GoalSearch::idle_keys() const {
  std::vector<std::string> idle;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const auto is_moved = [&](const Surrogate* model) {
      std::vector<double> means;
      Point point = leader_;
      for (point[i] = 0; point[i] < std::ssize(axes_[i].levels); ++point[i])
        means.push_back(model->at(point).mean);
      return std::ranges::max(means) - std::ranges::min(means) > kLeastEffect;
    };
    if (axes_[i].key != question_.goal.name && std::ranges::none_of(models(), is_moved))
      idle.push_back(axes_[i].key);
  }
  return idle;
}

}  // namespace orderfs::lab
