// The reasons to doubt a run's figures.
#pragma once

#include <vector>

#include "lab/spec/spec.h"
#include "stats/results/results.h"

namespace orderfs::lab {

// `result` has all its figures.
std::vector<stats::RunFlag> judge_run(const RunSpec& spec, const stats::RunResult& result);

}  // namespace orderfs::lab
