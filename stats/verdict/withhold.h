// The reasons for which a comparison gets no verdict, however its figures came out.
#pragma once

#include <span>
#include <string>

#include "stats/results/metrics.h"

namespace orderfs::stats {

using RunList = std::span<const RunResult* const>;

// A clause for Change::withhold(), or "". `change` is from `baseline` to `other`, at full
// size. Neither list is empty, all of their runs have the metric, and partners have the same index.
std::string why_no_verdict(const Metric& metric, RunList baseline, RunList other,
                           const Change& change);

}  // namespace orderfs::stats
