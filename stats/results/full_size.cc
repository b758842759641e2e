#include "stats/results/full_size.h"

#include <algorithm>

#include "stats/results/metrics.h"

namespace orderfs::stats {
namespace {

// Clients that start each transaction as the last one ends are always in one, so their mean latency
// is their number over their TPS. Any others may sleep through a short burst, and not a long one.
bool always_in_transaction(const RunResult& run) {
  return !run.groups.empty() && !run.find("rate_reached_share") &&
         run.figure("thinking_clients") == 0;
}

}  // namespace

std::optional<double> full_size_factor(const RunResult& run, const std::string& name) {
  if (!run.shrunken()) return 1;
  switch (metric_named(name).full_size) {
    case FullSize::same:
      return 1;
    case FullSize::by_size:
      return run.shrink_size;
    case FullSize::by_time:
      return run.shrink_time;
    case FullSize::by_slowdown:
      return run.slowdown();
    case FullSize::over_slowdown:
      return always_in_transaction(run) ? std::optional(1 / run.slowdown()) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<double> full_size_figure(const RunResult& run, const std::string& name) {
  const std::optional<double> measured = figure_of(run, name);
  const std::optional<double> factor = full_size_factor(run, name);
  return measured && factor ? std::optional(*measured * *factor) : std::nullopt;
}

void convert_verdicts(Results& results, bool to_full_size) {
  std::map<int, const RunResult*> baselines;  // by point
  for (const RunResult& run : results.runs) {
    if (run.ok() && run.arm == results.arms.front()) baselines.try_emplace(run.point, &run);
  }
  for (auto& [point, arm, metric, pairs, change, spread] : results.verdicts) {
    if (!baselines.contains(point)) continue;
    const double up = full_size_factor(*baselines[point], metric).value_or(1);
    const double factor = to_full_size ? up : 1 / up;
    for (double* figure : {&change.baseline, &change.value, &change.low, &change.high})
      *figure *= factor;
    if (spread.relative) continue;
    spread.lowest *= factor;
    spread.highest *= factor;
    for (Influence& influence : spread.influences) influence.effect *= factor;
  }
}

}  // namespace orderfs::stats
