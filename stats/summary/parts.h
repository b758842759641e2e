// The parts of summary.txt, in their order. This room only words what results.h holds.
#pragma once

#include "stats/format/text_layout.h"
#include "stats/results/results.h"

namespace orderfs::stats {

inline constexpr std::size_t kMailWidth = 72;

// A key's value on one line. Of a whole script, only its start.
std::string clipped_value(std::string value);

void show_observed(const Results& results, TextLayout& page);
// With a goal, the values that serve it.
void show_best(const Results& results, TextLayout& page);
void show_requirements(const Results& results, TextLayout& page);
// Without a sweep; and with one, its points from the best to the worst.
void show_verdicts(const Results& results, TextLayout& page);
void show_sweep(const Results& results, TextLayout& page);
// What the user wrote, what was modelled, the versions and the command.
void show_setup(const Results& results, TextLayout& page);
// The keys in which the arms differ, and without a sweep their figures.
void show_tables(const Results& results, TextLayout& page);

}  // namespace orderfs::stats
