// This room chooses what to run next. It starts nothing itself, and in it these hold:
//
// 1. A choice follows from the trials so far and the seed alone, so a search resumes from its runs.
// 2. The nth run of every point has the same seed and the same assumed machine.
// 3. It only proposes. What is quoted comes from runs that took no part in the choice.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "stats/results/results.h"

namespace orderfs::lab {

// The values that one key may take, at places from 0 to 1.
struct Axis {
  std::string key;
  std::vector<stats::Guess> levels;
  bool ordered = true;  // or else any two levels are equally far apart

  double apart(int a, int b) const {
    return ordered ? levels[a].place - levels[b].place : static_cast<double>(a != b);
  }
};
using Axes = std::span<const Axis>;

// A level of each axis. With none, it is the experiment as it was written.
using Point = std::vector<int>;

struct Trial {
  Point point;
  int repeat = 0;
  std::optional<stats::RunResult> run;  // nothing while it is under way
};
using Trials = std::span<const Trial>;

stats::TextMap values_at(Axes axes, const Point& point);

// Point `number` of `count` that cover every axis evenly.
Point spread_point(Axes axes, int number, int count, std::uint64_t seed);

// Where `score` is highest, as far as a climb from `starts` and from random points can tell.
Point highest_point(Axes axes, const std::function<double(const Point&)>& score,
                    std::vector<Point> starts, std::uint64_t seed);

}  // namespace orderfs::lab
