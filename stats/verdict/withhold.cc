#include "stats/verdict/withhold.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "stats/results/full_size.h"
#include "stats/results/sample.h"

namespace orderfs::stats {
namespace {

// A stated cost is that of the user's machine, and the host, which runs all processes on one core
// and switches between them, may well need several times as much.
constexpr double kMostUsedPerCharged = 10;
// The host's measurement is noisy by tens of percent. So one side computes more only if it does so
// by this factor on average, or in every pair by a margin that falls with their number.
constexpr double kSurelyMore = 2;
constexpr double kMarginOfOnePair = 1.25;
constexpr double kLeastMargin = 0.25;
// Less evidence will do against the side that comes out ahead, as it may owe its lead to that.
constexpr double kMarginOfWinner = 0.1;
// A smaller change than this is no news beside "no detectable difference".
constexpr double kLeastNews = 0.01;

std::string off_mount_reason(const Metric& metric, const RunResult& run) {
  const bool of_tps = metric.name == "tps_full_size" || metric.name.ends_with("_per_transaction");
  const auto task = run.off_mount.find(of_tps ? "tps" : metric.name);
  if (task == run.off_mount.end()) return "";
  return fmt::format("'{}' never touched the mount in the run {}", task->second, run.id);
}

// Both in the run's own time, which shrinking slows.
double cpu_used(const RunResult& run) { return run.figure("cpu_s") * run.slowdown(); }
double cpu_charged(const RunResult& run) { return run.figure("cpu_charged_s"); }

// By what share the metric could move if the run were charged `more` seconds: they lengthen what
// waits for them, and the whole run once the cores are full.
double reach_of(double more, const Metric& metric, const RunResult& run) {
  const double length = run.end_s - run.begin_s;
  const double figure = figure_of(run, metric.name).value_or(0);
  double waiting = length;
  if (!metric.known && metric.unit == "s") {
    waiting = std::min(length, figure);
  } else if (metric.known && run.figure("latency_mean_ms") > 0) {
    const bool latency = metric.unit == "ms" && metric.needs == Needs::transactions;
    waiting *= run.figure("tps") *
               std::min(run.figure("latency_mean_ms"), latency ? figure : HUGE_VAL) / 1000;
  }
  const double busy = run.figure("cpu_busy_share");
  return std::max(more / waiting, busy > 0 ? busy * (1 + more / cpu_charged(run)) - 1 : 0);
}

// How far the change is from another verdict, as the logarithm of a factor.
double leeway_of(const Change& change) {
  if (change.baseline <= 0) return kLeastNews;
  const auto size = [&](double difference) {
    return std::abs(std::log1p(std::max(difference / change.baseline, -0.999)));
  };
  if (change.verdict == Verdict::too_few_pairs)
    return std::max(size(change.value - change.baseline), kLeastNews);
  const double nearer = std::min(size(change.low), size(change.high));
  if (change.verdict != Verdict::no_difference) return nearer;
  return std::max((size(change.low) + size(change.high)) / 2, kLeastNews);
}

// How many times as much `side` computes as `rival` for the same charge, or 1 if that may be noise.
double computes_more(RunList side, RunList rival, bool wins) {
  std::vector<double> logs;
  for (std::size_t i = 0; i < std::min(side.size(), rival.size()); ++i) {
    // Whoever states two costs has said how the sides differ.
    if (side[i]->statement_s != rival[i]->statement_s) continue;
    const double log = std::log(cpu_used(*side[i]) / cpu_charged(*side[i]) /
                                (cpu_used(*rival[i]) / cpu_charged(*rival[i])));
    if (std::isfinite(log)) logs.push_back(log);
  }
  if (logs.empty()) return 1;
  const double factor = std::exp(mean_of(logs));
  const double margin =
      wins ? kMarginOfWinner
           : std::max(kMarginOfOnePair / static_cast<double>(logs.size()), kLeastMargin);
  return factor > kSurelyMore || std::ranges::min(logs) > std::log1p(margin) ? factor : 1;
}

std::string stated_cost_reason(const Metric& metric, RunList side, RunList rival, bool wins,
                               const Change& change) {
  using enum Quantity;
  const bool timed = metric.quantity == rate || metric.quantity == time || metric.quantity == harm;
  if (metric.name == "wall_s" || metric.needs == Needs::recovery) return "";
  if (metric.known && !timed && metric.name != "measured_s" && metric.name != "cpu_busy_share")
    return "";
  double used = 0;
  double charged = 0;
  for (const RunResult* run : side) {
    if (run->statement_s == 0) return "";
    used += cpu_used(*run);
    charged += cpu_charged(*run);
  }
  const bool far_more = used > kMostUsedPerCharged * charged;
  const double factor = computes_more(side, rival, wins);
  const double left_out = far_more ? 1 - charged / used : 1 - 1 / factor;  // of what was used
  std::vector<double> reaches;
  for (const RunResult* run : side)
    reaches.push_back(reach_of(left_out * cpu_used(*run), metric, *run));
  if (left_out == 0 || std::log1p(mean_of(reaches)) <= leeway_of(change)) return "";
  return fmt::format(
      "the stated cpu.statement leaves out computing that could change it: {} used {}; set "
      "cpu.statement to measured",
      side.front()->arm,
      far_more ? fmt::format("over {} times the CPU time that it was charged", kMostUsedPerCharged)
               : fmt::format("{:.1f} times the other side's CPU time for a statement", factor));
}

}  // namespace

std::string why_no_verdict(const Metric& metric, RunList baseline, RunList other,
                           const Change& change) {
  for (const RunList side : {baseline, other}) {
    for (const RunResult* run : side) {
      if (!full_size_factor(*run, metric.name)) return kNotAtFullSize;
      if (std::string reason = off_mount_reason(metric, *run); !reason.empty()) return reason;
    }
  }
  using enum Verdict;
  const bool other_wins = change.verdict == faster || change.verdict == better;
  const bool baseline_wins = change.verdict == slower || change.verdict == worse;
  const std::string reason = stated_cost_reason(metric, other, baseline, other_wins, change);
  return reason.empty() ? stated_cost_reason(metric, baseline, other, baseline_wins, change)
                        : reason;
}

}  // namespace orderfs::stats
