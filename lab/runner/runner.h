// This room carries out the runs that a results folder still lacks. In it these hold:
//
// 1. Nothing is written to the results before the servers have accepted the plan.
// 2. Each run is a process of its own. One that fails is recorded, and the others go on.
// 3. An interrupted run leaves no record, so the same command resumes.
#pragma once

#include <filesystem>
#include <optional>

#include "lab/experiment/plan.h"

namespace orderfs::lab {

struct RunOptions {
  std::filesystem::path results;
  std::filesystem::path work_directory;
  std::optional<int> job;       // only this one
  std::optional<int> parallel;  // the most runs at a time; see HostShare
};

struct RunOutcome {
  stats::Results results;
  int failed_runs = 0;  // of those asked for
};

// Throws UsageError, Error and Interrupted.
RunOutcome run_experiment(Plan plan, const RunOptions& options);

// Refuses all that run_experiment() would refuse, and leaves nothing on the disk. Throws the same.
void check_experiment(const Plan& plan, const RunOptions& options);

}  // namespace orderfs::lab
