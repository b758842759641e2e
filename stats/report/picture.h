// The headline picture, drawn with no browser: the verdicts, and for up to four runs where their
// writes went and how their throughput ran.
#pragma once

#include <string>
#include <vector>

#include "stats/report/axes.h"
#include "stats/report/subject.h"

namespace orderfs::stats::report {

// An SVG document. It has the runs that the page opens on. The `results` of bare traces have no
// arms.
std::string headline_picture(const Results& results, const std::vector<Subject>& subjects,
                             const Axes& axes);

}  // namespace orderfs::stats::report
