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

double stored_factor(const Results& results, const MetricComparison& comparison) {
  const auto first = std::ranges::find_if(results.runs, [&](const RunResult& run) {
    return run.ok() && run.point == comparison.point && run.arm == results.arms.front();
  });
  return first == results.runs.end() ? 1 : full_size_factor(*first, comparison.metric).value_or(1);
}

void multiply(MetricComparison& comparison, double factor) {
  Change& change = comparison.change;
  for (double* figure : {&change.baseline, &change.value, &change.low, &change.high})
    *figure *= factor;
  if (comparison.spread.relative) return;
  comparison.spread.lowest *= factor;
  comparison.spread.highest *= factor;
  for (Influence& influence : comparison.spread.influences) influence.effect *= factor;
}

MetricComparison at_full_size(const Results& results, MetricComparison comparison) {
  multiply(comparison, stored_factor(results, comparison));
  // Results of the first release have verdicts on any figure, and intervals of no width.
  Change& change = comparison.change;
  if (change.has_interval() && change.low == change.high) change.identical = true;
  for (const RunResult& run : results.runs) {
    const bool compared = run.arm == comparison.arm || run.arm == results.arms.front();
    if (run.ok() && compared && run.point == comparison.point &&
        !full_size_factor(run, comparison.metric)) {
      change.withhold(kNotAtFullSize);
    }
  }
  if (!change.has_interval()) comparison.spread = {};
  return comparison;
}

}  // namespace orderfs::stats
