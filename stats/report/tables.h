// A run's figures as the cells of the report's tables.
#pragma once

#include <string>
#include <vector>

#include "stats/report/subject.h"

namespace orderfs::stats::report {

using Cells = std::vector<std::string>;

// The headings of the tables below, which the report holds once.
extern const Cells kActorHeadings;
extern const Cells kCheckpointHeadings;
extern const Cells kStallHeadings;

// Rows of name, value and basis (such as "measured"). The most telling come first, and those are
// the `metrics` of its experiment.
std::vector<Cells> figure_rows(const Subject& subject, std::vector<std::string> metrics);
std::vector<Cells> actor_rows(const Subject& subject, const Figures& figures);
Cells checkpoint_row(const Subject& subject, const CheckpointSummary& checkpoint);
Cells stall_row(const Subject& subject, const Stall& stall);

// Cuts users' text to a length that a report can show, from the middle.
std::string clipped(std::string_view text);

}  // namespace orderfs::stats::report
