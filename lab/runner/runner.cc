#include "lab/runner/runner.h"

#include <algorithm>

#include "base/text.h"
#include "lab/host/process.h"
#include "lab/results/folder.h"
#include "lab/runner/run_queue.h"
#include "lab/runner/setups.h"
#include "lab/spec/read_spec.h"
#include "stats/format/numbers.h"

namespace orderfs::lab {
namespace {

void check_places(const Plan& plan, const RunOptions& options) {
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

}  // namespace

void check_experiment(const Plan& plan, const RunOptions& options) {
  check_places(plan, options);
  Setups setups(options.work_directory);
  check_all(plan, options, setups);
}

RunOutcome run_experiment(const Plan& plan, const RunOptions& options) {
  catch_interrupts();
  check_places(plan, options);
  Setups setups(options.work_directory);
  const stats::Results outline = check_all(plan, options, setups);
  ProgressBar bar;
  if (!stats::is_results_folder(options.results)) {
    setups.try_clusters(plan, [&] { bar.show(0, {}, "making the cluster"); });
  }
  ResultsFolder folder(options.results, outline, plan.source);

  std::vector<PlannedRun> wanted = plan.runs;
  std::erase_if(wanted,
                [&](const PlannedRun& run) { return options.job && run.job != options.job; });
  const Fd claim = folder.claim(options.job);
  const std::size_t finished =
      std::erase_if(wanted, [&](const PlannedRun& run) { return folder.succeeded(run.id); });

  if (finished > 0) {
    bar.say(fmt::format("{} already holds {} of these {} runs; {}", options.results.string(),
                        finished, finished + wanted.size(),
                        wanted.empty() ? "nothing is run again" : "resuming"));
  }
  if (!wanted.empty()) {
    bar.say(fmt::format("{}: {}, {}", plan.outline.name, stats::counted(wanted.size(), "run"),
                        expected_time(plan, wanted)));
  }
  HostShare host(HostShare::Host::measure(setups.workspace().path()), options.parallel);
  try {
    const int failed_runs = RunQueue(plan, setups, folder, host, bar).carry_out_all(wanted);
    return {.summary = folder.publish().summary, .failed_runs = failed_runs};
  } catch (const Interrupted&) {
    folder.publish();
    throw;
  }
}

}  // namespace orderfs::lab
