#include "lab/runner/runner.h"

#include <algorithm>

#include "base/text.h"
#include "lab/host/process.h"
#include "lab/results/folder.h"
#include "lab/runner/searches.h"
#include "lab/spec/read_spec.h"
#include "stats/format/numbers.h"

namespace orderfs::lab {
namespace {

void check_places(const Plan& plan, const RunOptions& options) {
  if (options.job && !(plan.axes.empty() && plan.outline.observed.empty()))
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
    if (!outline.observed.empty() && !find_machines(plan, runners, folder))
      return {folder.publish()};
    if (!plan.axes.empty()) find_best_arm(plan, runners, folder);
    const int failed_runs = run_planned(plan, options, runners, folder);
    return {folder.publish(), failed_runs};
  } catch (const Interrupted&) {
    folder.publish();
    throw;
  }
}

}  // namespace orderfs::lab
