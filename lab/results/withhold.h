// The reasons for which a comparison gets no verdict, however its figures came out.
#pragma once

#include <span>
#include <string>

#include "stats/results/metrics.h"

namespace orderfs::lab {

using RunList = std::span<const stats::RunResult* const>;

// A clause for stats::Change::withhold(), or "". `change` is from `baseline` to `other`, at full
// size. Neither list is empty, all of their runs have the metric, and partners have the same index.
std::string why_no_verdict(const stats::Metric& metric, RunList baseline, RunList other,
                           const stats::Change& change);

}  // namespace orderfs::lab
