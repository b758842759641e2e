#include "lab/runner/runner.h"

#include <algorithm>

#include "base/text.h"
#include "lab/host/process.h"
#include "lab/results/folder.h"
#include "lab/runner/trial_runs.h"
#include "lab/search/goal_search.h"
#include "lab/spec/read_spec.h"
#include "stats/format/numbers.h"

namespace orderfs::lab {
namespace {

void check_places(const Plan& plan, const RunOptions& options) {
  if (options.job && !plan.axes.empty())
    throw UsageError("a search chooses its runs as it goes, so it has no jobs");
  for (const PlannedRun& run : plan.runs) {
    if (run.repeat > 1) break;
    refuse_place_in_source(plan.spec(run).data, options.results, "-o");
    refuse_place_in_source(plan.spec(run).data, options.work_directory, "--work-dir");
  }
}

// Returns the plan's outline, with its identity.
stats::Results check_all(const Plan& plan, const RunOptions& options, Setups& setups) {
  setups.check(plan);
  stats::Results outline = plan.outline;
  outline.identity = setups.identity().values();
  ResultsFolder::check(options.results, outline, options.job);
  if (!Isolation::obstacle().empty()) {
    fmt::print(stderr,
               "warning: this host allows no namespaces, so localhost is not a run's own: {}\n",
               printable(Isolation::obstacle()));
  }
  return outline;
}

// Returns how many failed.
int run_planned(const Plan& plan, const RunOptions& options, Runners& runners,
                const ResultsFolder& folder) {
  std::vector<PlannedRun> wanted = plan.runs;
  std::erase_if(wanted,
                [&](const PlannedRun& run) { return options.job && run.job != options.job; });
  const std::size_t finished =
      std::erase_if(wanted, [&](const PlannedRun& run) { return folder.succeeded(run.id); });
  if (finished > 0) {
    runners.bar.say(fmt::format("{} already holds {} of these {} runs; {}",
                                options.results.string(), finished, finished + wanted.size(),
                                wanted.empty() ? "nothing is run again" : "resuming"));
  }
  if (!wanted.empty()) {
    runners.bar.say(fmt::format("{}: {}, {}", plan.outline.name,
                                stats::counted(wanted.size(), "run"),
                                expected_time(plan, wanted, options.parallel)));
  }
  RunQueue queue(runners, folder, 0, static_cast<int>(wanted.size()));
  for (auto run = wanted.begin(); run != wanted.end(); ++run) {
    queue.wait_for_room(plan.spec(*run));
    // A cluster that is needed only after the next repeat is made again.
    std::vector<const RunSpec*> upcoming;
    for (auto later = run; later != wanted.end() && later->repeat <= run->repeat + 1; ++later)
      upcoming.push_back(&plan.spec(*later));
    queue.start(plan.spec(*run), *run, plan.outline.arms[run->arm], plan.machines[run->machine],
                upcoming);
  }
  return queue.wait_for_all();
}

stats::SearchRecord search_for_goal(const Plan& plan, const stats::Results& outline,
                                    const RunOptions& options, Runners& runners) {
  TrialRuns runs(plan, plan.axes, outline, options.results / "search");
  const auto search = [&] {
    return GoalSearch(plan.axes, outline, plan.search_runs, plan.seed, runs.trials());
  };
  runners.bar.say(fmt::format(
      "{}: a search of {} runs, {}", outline.name, plan.search_runs,
      expected_time(
          plan,
          std::vector(plan.search_runs - std::min<int>(plan.search_runs, runs.trials().size()),
                      plan.runs[0]),
          options.parallel)));
  Point said;
  runs.carry_out(
      runners, plan.search_runs, [&] { return search().next(); },
      [&]() -> std::string {
        const Point leader = search().leader();
        if (std::exchange(said, leader) == leader) return "";
        std::string line = "best so far:";
        for (const auto& [key, value] : values_at(plan.axes, leader))
          line += fmt::format(" {}={}", key, value);
        return line;
      });
  const GoalSearch ended = search();
  if (ended.leader().empty()) throw Error("no run of the search succeeded");
  return {static_cast<int>(runs.trials().size()), runs.points(),
          values_at(plan.axes, ended.leader()), ended.idle_keys()};
}

// Makes the plan's arm `best` what the search finds, or has found.
void find_best_arm(Plan& plan, const stats::Results& outline, const RunOptions& options,
                   Runners& runners, const ResultsFolder& folder) {
  stats::SearchRecord found = stats::read_manifest(folder.path()).search;
  if (found.runs == 0) {
    found = search_for_goal(plan, outline, options, runners);
    folder.amend([&](stats::Results& manifest) { manifest.search = found; });
  }
  for (std::size_t i = 0; i < plan.machines.size(); ++i)
    plan.specs[i][1] = plan.spec_with(plan.machines[i], 0, 1, found.candidate);
}

}  // namespace

void check_experiment(const Plan& plan, const RunOptions& options) {
  check_places(plan, options);
  Setups setups(options.work_directory);
  check_all(plan, options, setups);
}

RunOutcome run_experiment(Plan plan, const RunOptions& options) {
  catch_interrupts();
  check_places(plan, options);
  Setups setups(options.work_directory);
  const stats::Results outline = check_all(plan, options, setups);
  Runners runners{setups, {HostShare::Host::measure(setups.workspace().path()), options.parallel}};
  if (!stats::is_results_folder(options.results)) {
    setups.try_clusters(plan, [&] { runners.bar.show(0, {}, "making the cluster"); });
  }
  const ResultsFolder folder(options.results, outline, plan.source);
  const Fd claim = folder.claim(options.job);
  try {
    if (!plan.axes.empty()) find_best_arm(plan, outline, options, runners, folder);
    const int failed_runs = run_planned(plan, options, runners, folder);
    return {folder.publish(), failed_runs};
  } catch (const Interrupted&) {
    folder.publish();
    throw;
  }
}

}  // namespace orderfs::lab
