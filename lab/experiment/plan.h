// This room expands an experiment into its runs. In it these hold:
//
// 1. A plan is made without a server, and a mistake in any arm, point or repeat is found then.
// 2. All arms of one repeat share their seed and their assumed machine.
// 3. More repeats never change the earlier ones.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lab/inputs/definition.h"
#include "lab/search/space.h"
#include "lab/spec/spec.h"
#include "stats/results/results.h"

namespace orderfs::lab {

struct PlannedRun {
  std::string id;
  int point = 0;
  int arm = 0;
  int repeat = 0;  // from 1
  // One repeat at one point is a job, so that the arms of a pair meet the same host. From 1.
  int job = 0;
  int machine = 0;         // an index into Plan::machines
  std::uint64_t seed = 0;  // the same for all arms of a repeat
};

struct Plan {
  stats::Results outline;                // with no runs yet
  std::string source;                    // the experiment file
  std::vector<stats::Guesses> machines;  // one for each repeat; without assumptions, one for all
  std::vector<std::vector<RunSpec>>
      specs;                          // by row, then by arm. Each machine has a row for each point
  std::vector<PlannedRun> runs;       // in the order to run them
  std::vector<std::string> warnings;  // of settings that can have no effect
  // What other programs will read. Those that the server may need have their absolute paths as
  // names.
  std::map<std::string, std::filesystem::path> inputs;

  std::uint64_t seed = 0;
  // Of a search. Its arms are those that confirm it, and `best` is the start until it has ended.
  std::vector<Axis> axes;
  int search_runs = 0;          // before those
  std::vector<RunSpec> probes;  // at each end and word of each axis
  // With `observed`: the assumed keys, and the most runs in which to find values for them.
  std::vector<Axis> assumed_axes;
  int match_runs = 0;
  // The spec of an arm at a point on any machine, with more keys. Throws UsageError.
  std::function<RunSpec(const stats::Guesses& machine, int point, int arm,
                        const stats::TextMap& keys)>
      spec_with;

  const RunSpec& spec(const PlannedRun& run) const {
    return specs[run.machine * outline.points.size() + run.point][run.arm];
  }
  int jobs() const { return runs.back().job; }
  // "sorted", or "sorted (KEY=VALUE)" in a sweep.
  std::string label(int row, int arm) const;
};

// A shipped experiment's name, a file, or a results folder. Throws UsageError.
Definition load_definition(const std::string& name_or_path);

// Opens the files that the experiment names, and nothing else. Throws UsageError.
Plan make_plan(const Definition& definition);

// "40 s", "25 min", "3.9 h".
std::string rough_duration(Duration duration);

// "about 4 min" of real time on this host, with at most `parallel` runs at a time.
std::string expected_time(const Plan& plan, std::span<const PlannedRun> runs,
                          std::optional<int> parallel);

// "8 cores, 50 us a statement".
std::string describe_cpu(const ModelledCpu& cpu);

// For Results::implied: those that hold at all points, for all arms or for one.
stats::TextMap implied_keys(const Plan& plan);

// The derived sizes and the expected duration, for --dry-run.
std::string describe_plan(const Plan& plan, std::optional<int> parallel = {});

}  // namespace orderfs::lab
