#include <cstdio>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/command.h"
#include "fs/daemon/daemon.h"
#include "lab/results/folder.h"
#include "lab/runner/runner.h"
#include "lab/spec/read_spec.h"
#include "lab/stack/linux_settings.h"
#include "stats/verdict/goal.h"

namespace orderfs::cli {
namespace {

constexpr int kMostParallel = 1024;

struct RunArguments {
  std::vector<std::string> names;
  std::string output;
  std::vector<std::string> sets;
  std::string arms;
  std::string pg_bin;
  std::string work_directory = "/var/tmp";
  std::optional<long> job;
  std::optional<long> parallel;
  bool dry_run = false;
  bool list = false;
  bool keys = false;
  bool show = false;
  bool list_jobs = false;
  bool merge = false;
};

// Those that rebuild a published benchmark are named for its year.
void list_experiments() {
  for (const bool published : {false, true}) {
    fmt::print("{}\n", published ? "\nPublished benchmarks, rebuilt:" : "To start from:");
    for (const EmbeddedFile& file : lab::shipped_experiments()) {
      if (file.name.starts_with("20") != published) continue;
      const lab::Plan plan = lab::make_plan(lab::parse_definition(file.content, file.name));
      fmt::print("{:<20} {}\n", plan.outline.name, plan.outline.title);
    }
  }
}

lab::Definition adjusted_definition(const RunArguments& arguments) {
  if (arguments.names.size() != 1) {
    throw UsageError(
        "give one experiment, by name or file; orderfs run --list names the shipped ones");
  }
  lab::Definition definition = lab::load_definition(arguments.names.front());
  for (const std::string& assignment : arguments.sets) definition.set(assignment);
  if (!arguments.arms.empty()) definition.keep_arms(split_list(arguments.arms));
  if (!arguments.pg_bin.empty()) {
    definition.set("pg_bin=" +
                   lab::server_choice(arguments.pg_bin, std::filesystem::current_path()));
  }
  return definition;
}

// Says what would make a run pointless, and refuses what would make it impossible.
void warn_and_check_host(const lab::Plan& plan) {
  for (const std::string& warning : plan.warnings) {
    fmt::print(stderr, "warning: {}\n", printable(warning));
  }
  std::set<std::string> unhonoured;
  for (const lab::PlannedRun& run : plan.runs) {
    if (run.repeat > 1) break;
    for (std::string& phrase : lab::unhonoured_settings(plan.spec(run)))
      unhonoured.insert(std::move(phrase));
  }
  for (const std::string& phrase : unhonoured) {
    fmt::print(stderr, "warning: the real kernel cannot honour {}\n", phrase);
  }
  if (const std::string problem = fs::fuse_device_problem(); !problem.empty()) {
    throw Error("{}", problem);
  }
}

void dry_run(const lab::Plan& plan, const lab::RunOptions& options) {
  try {
    warn_and_check_host(plan);
    lab::check_experiment(plan, options);
  } catch (const UsageError&) {
    throw;
  } catch (const Error&) {
    // The experiment is sound and this host is not ready, so its sizes are still of use.
    fmt::print("{}", lab::describe_plan(plan, options.parallel));
    std::fflush(stdout);
    throw;
  }
  fmt::print("{}", lab::describe_plan(plan, options.parallel));
}

int run_for_real(const lab::Plan& plan, const lab::RunOptions& options) {
  warn_and_check_host(plan);
  const lab::RunOutcome outcome = lab::run_experiment(plan, options);
  fmt::print(stderr, "Results are in {}. For charts: orderfs report {} -o report.html\n\n",
             printable(options.results.native()), shell_path(options.results.native()));
  fmt::print("{}", outcome.results.summary);
  std::fflush(stdout);
  if (outcome.failed_runs > 0) {
    throw Error("{} of the runs failed; the same command tries them again", outcome.failed_runs);
  }
  return options.job || answers_yes(outcome.results) ? 0 : kAnswerIsNo;
}

int run_or_describe(const RunArguments& arguments) {
  if (arguments.list + arguments.keys + arguments.show + arguments.list_jobs + arguments.merge +
          arguments.dry_run >
      1) {
    throw UsageError("give only one of --list, --keys, --show, --dry-run, --list-jobs and --merge");
  }
  if (arguments.list) {
    list_experiments();
    return 0;
  }
  if (arguments.keys) {
    fmt::print("{}", lab::describe_keys());
    return 0;
  }
  if (arguments.merge) {
    if (arguments.names.empty() || arguments.output.empty()) {
      throw UsageError("--merge takes results folders, and -o for the merged one");
    }
    const stats::Results merged =
        lab::merge_results({arguments.names.begin(), arguments.names.end()}, arguments.output);
    fmt::print("{}", merged.summary);
    return answers_yes(merged) ? 0 : kAnswerIsNo;
  }
  const lab::Plan plan = lab::make_plan(adjusted_definition(arguments));
  if (arguments.job && (*arguments.job < 1 || *arguments.job > plan.jobs())) {
    throw UsageError("there is no job {}; {} has jobs 1 to {}", *arguments.job, plan.outline.name,
                     plan.jobs());
  }
  if (arguments.parallel && (*arguments.parallel < 1 || *arguments.parallel > kMostParallel)) {
    throw UsageError("--parallel must be from 1 to {}", kMostParallel);
  }
  const lab::RunOptions options{
      arguments.output.empty() ? "results/" + plan.outline.name : arguments.output,
      arguments.work_directory, arguments.job, arguments.parallel};
  if (arguments.show) {
    fmt::print("{}", plan.source);
  } else if (arguments.list_jobs) {
    for (int job = 1; job <= plan.jobs(); ++job) fmt::print("{}\n", job);
  } else if (arguments.dry_run) {
    dry_run(plan, options);
  } else {
    return run_for_real(plan, options);
  }
  return 0;
}

Command run_command() {
  auto a = std::make_shared<RunArguments>();
  return {"run",
          "Run an experiment on a real PostgreSQL, and compare its arms",
          "orderfs run quick -o results",
          {{"EXPERIMENT", &a->names, "A shipped experiment's name, or a TOML file"},
           {"-o,--output", &a->output,
            "The results folder (default results/NAME). An unfinished one is resumed", "RESULTS"},
           {"--set", &a->sets, "Change a key of the experiment, such as repeats=5", "KEY=VALUE"},
           {"--arms", &a->arms, "Run only these arms; the first is the baseline", "A,B"},
           {"--pg-bin", &a->pg_bin,
            "A built server's name, a bin directory, stock, patched or none", "DIR"},
           {"--work-dir", &a->work_directory, "Where the clusters go (default /var/tmp)", "DIR"},
           {"--parallel", &a->parallel,
            "The most runs at a time (default: one a core on the virtual clock, else 1)", "N"},
           {"--dry-run", &a->dry_run,
            "Check it, and print the derived sizes and the expected duration"},
           {"--list", &a->list, "List the shipped experiments"},
           {"--keys", &a->keys, "Describe every key of an experiment"},
           {"--show", &a->show, "Print the experiment's file, to start your own from"},
           {"--list-jobs", &a->list_jobs, "Print the job numbers, for GNU parallel"},
           {"--job", &a->job, "Run only this job: all arms of one repeat at one point", "N"},
           {"--merge", &a->merge,
            "Merge the results folders given instead of EXPERIMENT into RESULTS"}},
          [a] { return run_or_describe(*a); }};
}

const Registration kRun(run_command);

}  // namespace
}  // namespace orderfs::cli
