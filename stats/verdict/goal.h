// Which of a sweep's points, or which arm after a search, serves the goal best.
#pragma once

#include "stats/results/results.h"

namespace orderfs::stats {

// These need Results::checks.

// The worst outcome of its checks. For the baseline, that takes in a change of nothing.
Outcome outcome_of(const Results& results, int point, const std::string& arm);

// By the goal, or else by the first metric. Those that meet the requirements come first.
std::vector<int> ranked_points(const Results& results, const std::string& arm);

// Of a search: whether the arm `best` is shown to be nearer the goal than the start.
bool beats_start(const Results& results);

// For Results::best.
TextMap choose_best(const Results& results);

// With a goal, whether something meets the requirements; and otherwise, whether everything does.
bool answers_yes(const Results& results);

}  // namespace orderfs::stats
