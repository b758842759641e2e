// The two searches that come before a plan's own runs, and complete it. Each is made once, and
// recorded in the results. They throw Error and Interrupted.
#pragma once

#include "lab/runner/run_queue.h"

namespace orderfs::lab {

// Gives the plan's repeats the machines that show what was observed. Returns false if none does.
bool find_machines(Plan& plan, Runners& runners, const ResultsFolder& folder);

// Makes the plan's arm `best` what serves the goal.
void find_best_arm(Plan& plan, Runners& runners, const ResultsFolder& folder);

}  // namespace orderfs::lab
