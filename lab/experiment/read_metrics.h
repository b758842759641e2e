// The keys that name figures: `measure.metrics`, `require`, `goal` and `observed`.
#pragma once

#include <string>
#include <vector>

#include "lab/experiment/plan.h"
#include "lab/spec/keys.h"

namespace orderfs::lab {

// What the plan's arms are compared on; the first gives the verdict. Throws UsageError for a metric
// that no run of the plan could have.
std::vector<std::string> read_metrics(const Definition& definition, const Plan& plan);

// Sets the plan's requirements and goal, and makes metrics of their figures. Throws UsageError.
void read_goal(Keys& keys, const WholeSpec& whole, Plan& plan);
void read_observed(Keys& keys, const WholeSpec& whole, Plan& plan);

}  // namespace orderfs::lab
