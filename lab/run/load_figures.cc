#include "lab/run/load_figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stats/results/metrics.h"
#include "stats/results/sample.h"

namespace orderfs::lab {
namespace {

constexpr double kLeastShortfall = 0.02;
// pgbench's schedule is a Poisson process, so N transactions give or take this many times √N say
// nothing. One run in 4,000 falls further short by chance.
constexpr double kChanceDeviations = 3.5;
constexpr double kMostSkippedPercent = 1;
// Clients that are always this far behind as the window closes have a backlog that does not drain.
constexpr double kMostBehindShare = 0.01;  // of the window
constexpr double kMostBehindSeconds = 0.1;

std::string prefix_of(const ClientGroup* group) {
  return group == nullptr ? "" : stats::group_column(group->name, "");
}

// What is wrong with the group's rate, or "".
std::string rate_complaint(const RunSpec& spec, const ClientGroup& group,
                           const stats::RunResult& result) {
  const auto figure = [&](const char* name, double otherwise) {
    return stats::figure_of(result, prefix_of(&group) + name).value_or(otherwise);
  };
  const double length = result.end_s - result.begin_s;
  const double reached = figure("rate_reached_share", 1);
  const double skipped = figure("skipped_percent", 0);
  const double behind = figure("behind_s", 0);
  const bool fell_short =
      1 - reached > std::max(kLeastShortfall, kChanceDeviations / std::sqrt(group.rate * length));
  const bool stayed_behind = behind > std::max(kMostBehindShare * length, kMostBehindSeconds);
  if (!fell_short && !stayed_behind && skipped <= kMostSkippedPercent) return "";
  const double rate = group.rate * result.slowdown();  // at full size
  const int decimals = rate < 100 ? 1 : 0;
  std::string text = fmt::format("{} made {:.{}f} of {:.{}f} TPS",
                                 spec.groups.size() < 2 ? "the clients" : group.name,
                                 reached * rate, decimals, rate, decimals);
  if (result.shrunken()) return text + ", and fell behind schedule";
  if (skipped > 0) text += fmt::format(", skipped {:.1f}% of the transactions", skipped);
  if (stayed_behind) text += fmt::format(", ended {:.1f} s behind schedule", behind);
  return text +
         fmt::format(", and {:.0f}% of the latency was backlog", 100 * figure("backlog_share", 0));
}

}  // namespace

std::set<int> wanted_permilles(const RunSpec& spec, std::string_view stem, std::set<int> usual) {
  for (const std::string& name : spec.measure.metrics) {
    const std::string group = stats::metric_named(name).group;
    const std::size_t start = group.empty() ? 0 : stats::group_column(group, "").size();
    if (const auto permille = stats::permille_in(name.substr(start), stem)) usual.insert(*permille);
  }
  return usual;
}

std::string percentile_name(std::string_view stem, int permille) {
  return fmt::format("{}_p{}_ms", stem, permille % 10 == 0 ? permille / 10 : permille);
}

void add_load_figures(const RunSpec& spec, const ClientGroup* group,
                      const Transactions& transactions, stats::RunResult& result) {
  // A workload's own figure of the same name stays.
  const auto add = [&](const std::string& name, double value) {
    result.figures.try_emplace(prefix_of(group) + name, value);
  };
  add("tps", transactions.tps());
  const bool lone_group = group != nullptr && spec.groups.size() < 2;  // the rest is the run's
  if (const Histogram& latencies = transactions.latencies(); latencies.count() > 0) {
    add("latency_mean_ms", to_milliseconds(latencies.mean()));
    add("latency_max_ms", to_milliseconds(latencies.max()));
    const std::set<int> usual{500, 900, 990};
    for (const int permille :
         lone_group ? usual : wanted_permilles(spec, "latency", {500, 900, 950, 990, 999})) {
      add(percentile_name("latency", permille), to_milliseconds(latencies.permille(permille)));
    }
  }
  if (lone_group) return;
  add("longest_stall_ms", transactions.longest_stall_ms());
  if (const std::vector<double> tps = transactions.bins(0).tps; group != nullptr && !tps.empty()) {
    add("bin_tps_sd", stats::deviation_of(tps));
    add("stalled_percent", stats::percent_below(tps, stats::stall_tps(result)));
  }

  double rate = 0;
  for (const ClientGroup& one : spec.groups)
    rate += group == nullptr || group == &one ? one.rate : 0;
  const Transactions::Schedule& schedule = transactions.schedule();
  if (rate > 0) {
    add("rate_reached_share",
        static_cast<double>(schedule.made) / (rate * (result.end_s - result.begin_s)));
  }
  if (schedule.latency_ms > 0) add("backlog_share", schedule.backlog_ms / schedule.latency_ms);
  if (schedule.behind_s) add("behind_s", *schedule.behind_s);
  if (const auto [due, skipped, over] = transactions.limited(); due > 0) {
    add("skipped_percent", 100 * static_cast<double>(skipped) / static_cast<double>(due));
    add("over_limit_percent", 100 * static_cast<double>(skipped + over) / static_cast<double>(due));
  }
}

std::optional<stats::RunFlag> judge_rates(const RunSpec& spec, const stats::RunResult& result) {
  std::vector<std::string> complaints;
  for (const ClientGroup& group : spec.groups) {
    if (group.rate > 0) complaints.push_back(rate_complaint(spec, group, result));
  }
  std::erase(complaints, "");
  if (complaints.empty()) return std::nullopt;
  return stats::RunFlag{stats::RunFlag::missed_rate,
                        fmt::format("{}, so the latency is not that of the stated rate",
                                    fmt::join(complaints, "; "))};
}

}  // namespace orderfs::lab
