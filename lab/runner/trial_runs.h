// The runs of a search, which are results of their own: a sweep that grows, of the first arm.
#pragma once

#include "lab/runner/run_queue.h"

namespace orderfs::lab {

// Methods throw Error and Interrupted.
class TrialRuns {
 public:
  // Takes up the runs that `folder` has already. `outline` is that of the plan, with its identity.
  TrialRuns(const Plan& plan, Axes axes, const stats::Results& outline,
            const std::filesystem::path& folder);

  // Until there are `runs` of them, or `next` has none while none is under way. `remark` is said
  // after each.
  void carry_out(Runners& runners, int runs, const std::function<std::optional<Point>()>& next,
                 const std::function<std::string()>& remark);

  Trials trials() const { return trials_; }
  int points() const { return static_cast<int>(points_.size()); }

 private:
  void start(RunQueue& queue, const Point& point);

  const Plan& plan_;
  Axes axes_;
  bool matching_;  // the axes are the assumed keys
  ResultsFolder folder_;
  std::vector<Point> points_;
  std::vector<Trial> trials_;
};

}  // namespace orderfs::lab
