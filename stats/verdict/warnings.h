// What else differs between the arms, and could explain a verdict or weaken it.
#pragma once

#include "stats/results/results.h"

namespace orderfs::stats {

// A warning about one point reads "WHAT at POINT: FIGURES".
std::vector<std::string> warnings_of(const Results& results);

}  // namespace orderfs::stats
