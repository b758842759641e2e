#include "stats/results/full_size.h"

#include <algorithm>
#include <set>

#include "stats/results/metrics.h"

namespace orderfs::stats {
namespace {

// Clients that start each transaction as the last one ends are always in one, so their mean latency
// is their number over their TPS. Any others may sleep through a short burst, and not a long one.
bool always_in_transaction(const RunResult& run) {
  return !run.groups.empty() && !run.figures.find("rate_reached_share") &&
         run.figures.thinking_clients.value_or(0) == 0;
}

}  // namespace

std::optional<double> full_size_factor(const RunResult& run, const std::string& name) {
  using Names = std::set<std::string_view>;
  static const Names unchanged{"tps_full_size",
                               "rate_reached_share",
                               "checkpoints",
                               "ascending_share",
                               "checkpointer_write_share",
                               "backend_write_share",
                               "device_busy_share",
                               "cpu_busy_share",
                               "device_bytes_per_transaction",
                               "device_requests_per_transaction",
                               "shrink_size",
                               "shrink_time",
                               "wall_s",
                               "late_share",
                               "lost_events"};
  static const Names periods{"measured_s", "checkpoint_spacing_s", "checkpoint_write_s",
                             "cpu_charged_s"};
  static const Names totals{"checkpoint_buffers", "device_bytes",    "device_read_bytes",
                            "device_write_bytes", "device_requests", "device_reads",
                            "device_writes",      "device_flushes",  "cpu_s"};
  if (!run.shrunken()) return 1;
  const std::string group = metric_named(name).group;
  const std::string figure = name.substr(group.empty() ? 0 : group_column(group, "").size());
  if (unchanged.contains(figure)) return 1;
  if (periods.contains(figure)) return run.shrink_time;
  if (totals.contains(figure) || !cpu_role_in(figure).empty()) return run.shrink_size;
  if (figure == "tps") return run.slowdown();
  if (figure == "latency_mean_ms" && always_in_transaction(run)) return 1 / run.slowdown();
  return std::nullopt;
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
