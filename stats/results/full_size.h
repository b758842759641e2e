// What a shrunken run says of the full-size machine. People are shown a figure at full size or not
// at all; the results' files keep what was measured.
//
// Shrinking slows a request by size/time and shortens a cycle by time. Totals and shares over whole
// cycles follow from those two. A burst is as long as a period while the cache holds it, and as
// many requests as a queue holds once it does not, so no factor converts a percentile, a maximum,
// a stall or the time of a sync.
#pragma once

#include <optional>
#include <string>

#include "stats/results/results.h"

namespace orderfs::stats {

inline constexpr const char* kNotAtFullSize =
    "it does not convert from a shrunken run; run at full size";

// What to multiply the run's figure by. Nothing if no factor converts it.
std::optional<double> full_size_factor(const RunResult& run, const std::string& name);

// Nothing if the run lacks the figure, or if it does not convert.
std::optional<double> full_size_figure(const RunResult& run, const std::string& name);

// A verdict is stored in the units of the first good run of its baseline.
void convert_verdicts(Results& results, bool to_full_size);

}  // namespace orderfs::stats
