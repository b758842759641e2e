#include "lab/runner/trial_runs.h"

#include <algorithm>

namespace orderfs::lab {
namespace {

constexpr const char* kTrialArm = "trial";
// If this many fail and none succeeds, the fault is not in the values.
constexpr int kMostFirstFailures = 6;

stats::Results trials_outline(stats::Results outline, Axes axes) {
  outline.arms = {kTrialArm};
  outline.repeats = 1;
  outline.points.clear();
  outline.swept.clear();
  if (outline.unmatched()) outline.assumptions.clear();
  outline.trials = true;
  for (const Axis& axis : axes) outline.swept.push_back(axis.key);
  return outline;
}

}  // namespace

TrialRuns::TrialRuns(const Plan& plan, Axes axes, const stats::Results& outline,
                     const std::filesystem::path& folder)
    : plan_(plan),
      axes_(axes),
      matching_(outline.unmatched()),
      folder_(folder, trials_outline(outline, axes), plan.source) {
  const stats::Results held = stats::read_results(folder);
  for (const std::vector<std::string>& values : held.points) {
    Point& point = points_.emplace_back();
    for (std::size_t i = 0; i < axes.size() && !values[i].empty(); ++i) {
      const auto level = std::ranges::find(axes[i].levels, values[i], &stats::Guess::value);
      if (level == axes[i].levels.end()) throw Error("{} is not of this search", folder.string());
      point.push_back(static_cast<int>(level - axes[i].levels.begin()));
    }
  }
  if (std::ranges::none_of(held.runs, &stats::RunResult::ok)) return;
  for (const stats::RunResult& run : held.runs)
    trials_.push_back({points_[run.point], run.repeat, run});
}

void TrialRuns::carry_out(Runners& runners, int runs,
                          const std::function<std::optional<Point>()>& next,
                          const std::function<std::string()>& remark) {
  RunQueue queue(runners, folder_, static_cast<int>(trials_.size()), runs);
  queue.on_end = [&](const stats::RunResult& run) {
    for (Trial& trial : trials_) {
      if (trial.point == points_[run.point] && trial.repeat == run.repeat) trial.run = run;
    }
    const auto failed = [](const Trial& trial) { return trial.run && !trial.run->ok(); };
    const auto succeeded = [](const Trial& trial) { return trial.run && trial.run->ok(); };
    if (std::ranges::count_if(trials_, failed) >= std::min(kMostFirstFailures, runs) &&
        std::ranges::none_of(trials_, succeeded)) {
      throw Error("no run of the search succeeds; the last FAILED: {}", run.failure);
    }
    return remark();
  };
  while (std::ssize(trials_) < runs) {
    queue.wait_for_room(plan_.specs[0][0]);
    std::optional<Point> point = next();
    if (!point) {
      queue.wait_for_all();
      point = next();
    }
    if (!point) break;
    start(queue, *point);
  }
  queue.wait_for_all();
  folder_.publish();
}

void TrialRuns::start(RunQueue& queue, const Point& point) {
  const stats::TextMap values = values_at(axes_, point);
  PlannedRun run{.point = static_cast<int>(std::ranges::find(points_, point) - points_.begin()),
                 .repeat = 1};
  const auto taken = [&](const Trial& one) {
    return one.point == point && one.repeat == run.repeat;
  };
  while (std::ranges::any_of(trials_, taken)) ++run.repeat;
  run.id = fmt::format("p{}-{}-{}", run.point + 1, kTrialArm, run.repeat);
  run.seed = plan_.seed + run.repeat - 1;
  if (run.point == points()) {
    points_.push_back(point);
    folder_.amend([&](stats::Results& manifest) {
      std::vector<std::string>& row = manifest.points.emplace_back();
      for (const Axis& axis : axes_) row.push_back(point.empty() ? "" : values.at(axis.key));
    });
  }
  trials_.push_back({point, run.repeat});
  const stats::Guesses& machine = plan_.machines[(run.repeat - 1) % plan_.machines.size()];
  std::optional<RunSpec> spec;
  try {
    spec = plan_.spec_with(machine, 0, 0, values);
  } catch (const UsageError& error) {  // each value is good, and these do not go together
    trials_.back().run = {.failure = error.what()};
    return;
  }
  queue.wait_for_room(*spec);
  queue.start(*spec, run, kTrialArm, matching_ ? stats::Guesses() : machine, {&plan_.specs[0][0]});
}

}  // namespace orderfs::lab
