// Where a run and its figures come from, in words.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stats/report/subject.h"
#include "stats/results/metrics.h"

namespace orderfs::stats::report {

// Fills in each subject's `machine` and `provenance`.
void add_provenance(std::vector<Subject>& subjects);

// A sentence, if the run was shrunken.
std::optional<std::string> shrinking_text(const Subject& subject);

// A sentence that names what the experiment assumed, or "".
std::string assumptions_text(const Results& results);
// A sentence on what moves a change over the assumed machines, or "".
std::string spread_remark(const Metric& metric, const Spread& spread);

// Where the writes of the picture "As written" come from.
std::string written_remark(const Summary& summary);

}  // namespace orderfs::stats::report
