// Looks for the point that serves a goal best, among those whose confirmation would pass.
//
// It first covers the ranges evenly. Each later run goes where the gain that it may bring, times
// the chance of meeting the requirements, is greatest. So a poor point has one run, and only a
// leader gets more.
#pragma once

#include "lab/search/surrogate.h"

namespace orderfs::lab {

class GoalSearch {
 public:
  // `question` has the goal, the requirements, and the repeats that will confirm the answer.
  GoalSearch(Axes axes, const stats::Results& question, int runs, std::uint64_t seed,
             Trials trials);

  Point next() const;
  // The best point that has been tried, or the nearest to meeting the requirements; empty if no
  // run has succeeded.
  const Point& leader() const { return leader_; }
  // The keys that move neither the goal nor a requirement, with the others as the leader has them.
  std::vector<std::string> idle_keys() const;

 private:
  // A requirement is met where its slack is above `margin`.
  struct Constraint {
    Surrogate slack;
    double margin = 0;
  };

  void model_goal();
  void model_requirements();
  void choose_leader();
  bool sound(const stats::RunResult& run) const;
  std::vector<const Surrogate*> models() const;
  int runs_at(const Point& point) const;
  Surrogate::Belief cost_at(const Point& point) const;
  double chance_at(const Point& point) const;

  Axes axes_;
  const stats::Results& question_;
  int runs_;
  std::uint64_t seed_;
  Trials trials_;
  std::optional<Surrogate> cost_;  // unless the goal is a key
  std::vector<Constraint> constraints_;
  Point leader_;
  bool leader_meets_ = false;
};

}  // namespace orderfs::lab
