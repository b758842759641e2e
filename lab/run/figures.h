// A finished run's figures, from its logs and its trace.
#pragma once

#include "clock/host.h"
#include "lab/run/window.h"
#include "lab/spec/spec.h"
#include "stats/results/results.h"

namespace orderfs::lab {

// Reads the files in result.folder. Throws Error.
void add_figures(const RunSpec& spec, const Window& window, stats::RunResult& result);
void add_clock_figures(const ClockAccount& account, stats::RunResult& result);

// The reasons to doubt them. `result` has all its figures.
std::vector<stats::RunFlag> judge_run(const RunSpec& spec, const stats::RunResult& result);

}  // namespace orderfs::lab
