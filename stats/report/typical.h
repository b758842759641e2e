// Which runs a report opens on.
#pragma once

#include <vector>

#include "stats/report/subject.h"

namespace orderfs::stats::report {

inline constexpr std::size_t kMostColumns = 4;

// A run of each arm at the point, as positions in `subjects`. They are of the repeat whose last arm
// did in the middle against its first, so that the opening picture is not the luckiest. If no
// repeat is whole, they are the arms' first runs, and good ones where there are any. Of bare
// traces they are the first.
std::vector<std::size_t> typical_runs(const Results& results, const std::vector<Subject>& subjects,
                                      int point);

}  // namespace orderfs::stats::report
