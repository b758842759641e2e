// Conditions on figures. One holds only if its whole interval does, and no run behind it failed or
// was flagged.
#pragma once

#include "stats/verdict/compare.h"

namespace orderfs::stats {

// "latency_p99_ms < 20", or as a change from the baseline "tps > -5%".
struct Condition {
  // Throws UsageError.
  explicit Condition(std::string_view written);

  bool allows(double value) const;

  std::string text;
  std::string column;
  bool upper = false;  // `bound` is the most that is allowed
  bool or_equal = false;
  bool relative = false;  // and then `bound` is in percent
  double bound = 0;
};

// `baseline` serves a relative condition. For `paired`, see compare_runs().
Check check_condition(const Condition& condition, const ArmRuns& baseline, const ArmRuns& arm,
                      bool paired, const std::vector<Assumption>& assumptions);

// Of Results::require, for all arms at all points.
std::vector<Check> check_requirements(const Results& results);

bool all_hold(const std::vector<Check>& checks);

// "fails: tps > -5% for b, with -12.0% (95% interval -15.1% to -8.9%)".
std::string check_text(const Check& check);

}  // namespace orderfs::stats
