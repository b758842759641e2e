// Results as text.
#pragma once

#include <string>

#include "stats/results/results.h"

namespace orderfs::stats {

// Plain text that stands alone in a mail: 72 columns, with the verdicts first.
std::string summary_text(const Results& results);

// The reasons for doubt. Each is said once, however many runs it concerns.
std::vector<std::string> caveats_of(const Results& results);

// A row a run. A failed run has no figures.
std::string runs_csv(const Results& results);

}  // namespace orderfs::stats
