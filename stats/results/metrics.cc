#include "stats/results/metrics.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "postgres/roles.h"
#include "stats/results/sample.h"

namespace orderfs::stats {
namespace {

using MaybeFigure = std::optional<double>;
using OfRun = const RunResult&;

struct MetricRow {
  const char* name;
  const char* label;
  const char* unit;
  Quantity quantity;
  Needs needs;
  MaybeFigure (*read)(OfRun) = nullptr;  // without one, it is among the run's stored figures
};

template <auto Field>
MaybeFigure checkpoints_mean(OfRun run) {
  if (run.checkpoints.empty()) return std::nullopt;
  double sum = 0;
  for (const LoggedCheckpoint& checkpoint : run.checkpoints) sum += checkpoint.*Field;
  return sum / static_cast<double>(run.checkpoints.size());
}

template <auto Field>
MaybeFigure run_field(OfRun run) {
  return run.*Field;
}

// For a figure that is stored as 0 when there is none.
MaybeFigure unless_zero(double value) { return value == 0 ? MaybeFigure() : value; }

template <auto Field>
MaybeFigure latency_field(OfRun run) {
  return unless_zero(run.latency.*Field);
}

MaybeFigure of_bins(OfRun run, double value) {
  return run.bins.tps.empty() ? MaybeFigure() : value;
}

// In the order of the columns.
const std::vector<MetricRow>& metric_rows() {
  using enum Quantity;
  constexpr Needs kAny = Needs::nothing;
  constexpr Needs kLoad = Needs::transactions;
  constexpr Needs kDevice = Needs::requests;
  static const std::vector<MetricRow> rows{
      {"tps", "TPS", "", rate, kLoad, [](OfRun run) { return unless_zero(run.tps); }},
      {"tps_full_size", "TPS at full size", "", rate, kLoad,
       [](OfRun run) { return unless_zero(run.tps * run.slowdown()); }},
      {"shrink_size", "shrink.size", "", other, kAny, run_field<&RunResult::shrink_size>},
      {"shrink_time", "shrink.time", "", other, kAny, run_field<&RunResult::shrink_time>},
      {"measured_s", "measured time", "s", amount, kAny,
       [](OfRun run) -> MaybeFigure { return run.end_s - run.begin_s; }},
      {"latency_mean_ms", "mean latency", "ms", time, kLoad,
       latency_field<&LatencyFigures::mean_ms>},
      {"latency_p90_ms", "p90 latency", "ms", time, kLoad, latency_field<&LatencyFigures::p90_ms>},
      {"latency_p99_ms", "p99 latency", "ms", time, kLoad, latency_field<&LatencyFigures::p99_ms>},
      {"latency_max_ms", "max latency", "ms", time, kLoad, latency_field<&LatencyFigures::max_ms>},
      {"bin_tps_sd", "sd of the TPS bins", "", cost, kLoad,
       [](OfRun run) { return of_bins(run, deviation_of(run.bins.tps)); }},
      {"stalled_percent", "stalled bins", "%", harm, kLoad,
       [](OfRun run) { return of_bins(run, percent_below(run.bins.tps, stall_tps(run))); }},
      {"checkpoints", "checkpoints", "", other, kAny,
       [](OfRun run) -> MaybeFigure { return run.checkpoints.size(); }},
      {"checkpoint_spacing_s", "checkpoint spacing", "s", amount, kAny,
       run_field<&RunResult::checkpoint_spacing_s>},
      {"checkpoint_buffers", "buffers a checkpoint", "", amount, kAny,
       checkpoints_mean<&LoggedCheckpoint::buffers>},
      {"checkpoint_write_s", "checkpoint write time", "s", amount, kAny,
       checkpoints_mean<&LoggedCheckpoint::write_s>},
      {"checkpoint_sync_s", "checkpoint sync time", "s", time, kAny,
       checkpoints_mean<&LoggedCheckpoint::sync_s>},
      {"ascending_share", "ascending share", "", other, kAny},
      {"adjacent_share", "adjacent share", "", other, kAny},
      {"checkpointer_write_share", "checkpointer's share of writes", "", other, kAny},
      {"device_busy_share", "device's busy share", "", other, kDevice},
      {"cpu_busy_share", "CPUs' busy share", "", other, kAny},
      {"late_share", "late share", "", other, kAny},
      {"lost_events", "lost events", "", other, kAny},
      {"backend_write_share", "backends' share of writes", "", other, kAny},
      {"wall_s", "wall time", "s", time, kAny, [](OfRun run) { return unless_zero(run.wall_s); }},
      {"latency_p50_ms", "p50 latency", "ms", time, kLoad, latency_field<&LatencyFigures::p50_ms>},
      {"latency_p95_ms", "p95 latency", "ms", time, kLoad},
      {"latency_p999_ms", "p99.9 latency", "ms", time, kLoad},
      {"longest_stall_ms", "longest stall", "ms", time, kLoad},
      {"rate_reached_share", "share of the rate reached", "", rate, Needs::rate},
      {"backlog_share", "backlog's share of latency", "", harm, Needs::rate},
      {"behind_s", "time behind schedule", "s", harm, Needs::rate},
      {"skipped_percent", "skipped transactions", "%", harm, Needs::latency_limit},
      {"over_limit_percent", "transactions over the limit", "%", harm, Needs::latency_limit},
      {"commit_mean_ms", "mean commit flush", "ms", time, kAny},
      {"commit_p50_ms", "p50 commit flush", "ms", time, kAny},
      {"commit_p99_ms", "p99 commit flush", "ms", time, kAny},
      {"commit_p999_ms", "p99.9 commit flush", "ms", time, kAny},
      {"commit_max_ms", "max commit flush", "ms", time, kAny},
      {"sync_total_s", "time in data syncs", "s", time, kAny},
      {"sync_max_ms", "longest data sync", "ms", time, kAny},
      {"device_bytes", "device bytes", "bytes", amount, kDevice},
      {"device_read_bytes", "device bytes read", "bytes", amount, kDevice},
      {"device_write_bytes", "device bytes written", "bytes", amount, kDevice},
      {"device_requests", "device requests", "", amount, kDevice},
      {"device_reads", "device reads", "", amount, kDevice},
      {"device_writes", "device writes", "", amount, kDevice},
      {"device_flushes", "device flushes", "", amount, kDevice},
      {"device_bytes_per_transaction", "device bytes a transaction", "bytes", cost, kDevice},
      {"device_requests_per_transaction", "device requests a transaction", "", cost, kDevice},
  };
  return rows;
}

const MetricRow* row_named(std::string_view name) {
  const auto& rows = metric_rows();
  const auto row =
      std::find_if(rows.begin(), rows.end(), [&](const auto& one) { return one.name == name; });
  return row == rows.end() ? nullptr : &*row;
}

std::optional<Metric> metric_of_whole_run(const std::string& name) {
  if (const MetricRow* row = row_named(name)) {
    return Metric{name, row->label, row->unit, row->quantity, row->needs};
  }
  if (name == "cpu_s") return Metric{name, "CPU time", "s", Quantity::amount};
  if (name == "cpu_charged_s") return Metric{name, "charged CPU time", "s", Quantity::amount};
  if (const std::string role = cpu_role_in(name); !role.empty())
    return Metric{name, role + "'s CPU time", "s", Quantity::amount};
  const auto percentile = [&](int permille, const char* what, Needs needs) {
    return Metric{name, fmt::format("p{} {}", permille / 10.0, what), "ms", Quantity::time, needs};
  };
  if (const auto permille = permille_in(name, "latency")) {
    return percentile(*permille, "latency", Needs::transactions);
  }
  if (const auto permille = permille_in(name, "commit")) {
    return percentile(*permille, "commit flush", Needs::nothing);
  }
  return std::nullopt;
}

// A group's name may hold underscores, so each is tried as its end.
std::optional<Metric> metric_of_group(const std::string& name) {
  constexpr std::string_view kPrefix = "group_";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  for (auto end = name.find('_', kPrefix.size() + 1); end != std::string::npos;
       end = name.find('_', end + 1)) {
    std::optional<Metric> metric = metric_of_whole_run(name.substr(end + 1));
    if (!metric || metric->needs == Needs::nothing || metric->needs == Needs::requests) continue;
    metric->name = name;
    metric->group = name.substr(kPrefix.size(), end - kPrefix.size());
    metric->label += " of " + metric->group;
    return metric;
  }
  return std::nullopt;
}

Metric metric_of_workload(const std::string& name) {
  Metric metric{.name = name, .label = name, .known = false};
  if (name.ends_with("tps") || name.ends_with("qps") || name.ends_with("_per_s")) {
    metric.quantity = Quantity::rate;
  } else if (name.ends_with("_s") || name.ends_with("_ms") || name.ends_with("_us")) {
    metric.quantity = Quantity::time;
    metric.unit = name.substr(name.rfind('_') + 1);
  }
  return metric;
}

// What older results, too, keep of a group.
MaybeFigure group_figure(OfRun run, const ClientGroupResult& group, const std::string& name) {
  if (run.groups.size() == 1) return figure_of(run, name);
  if (name == "tps") return group.tps;
  if (name == "tps_full_size") return group.tps * run.slowdown();
  return name.starts_with("latency_") ? figure_of({.latency = group.latency}, name) : std::nullopt;
}

}  // namespace

Verdict Metric::verdict_on_rise(bool rose) const {
  if (quantity == Quantity::rate) return rose ? Verdict::faster : Verdict::slower;
  if (quantity == Quantity::time) return rose ? Verdict::slower : Verdict::faster;
  if (quantity == Quantity::cost || quantity == Quantity::harm) {
    return rose ? Verdict::worse : Verdict::better;
  }
  return rose ? Verdict::higher : Verdict::lower;
}

Metric metric_named(const std::string& name) {
  if (const auto metric = metric_of_whole_run(name)) return *metric;
  return metric_of_group(name).value_or(metric_of_workload(name));
}

std::optional<double> figure_of(const RunResult& run, const std::string& name) {
  if (!run.ok()) return std::nullopt;
  if (const MaybeFigure stored = run.figures.find(name)) return stored;
  if (const MetricRow* row = row_named(name); row != nullptr && row->read != nullptr) {
    return row->read(run);
  }
  for (const ClientGroupResult& group : run.groups) {
    const std::string prefix = group_column(group.name, "");
    if (!name.starts_with(prefix)) continue;
    if (const MaybeFigure own = group_figure(run, group, name.substr(prefix.size()))) return own;
  }
  return std::nullopt;
}

double step_of(const RunResult& run, const std::string& name) {
  if (name.ends_with("stalled_percent") && !run.bins.tps.empty()) {
    return 100.0 / static_cast<double>(run.bins.tps.size());
  }
  return name == "checkpoints" ? 1 : 0;
}

std::vector<std::string> standard_columns() {
  std::vector<std::string> names;
  for (const MetricRow& row : metric_rows()) names.emplace_back(row.name);
  std::erase(names, "tps");
  return names;
}

std::vector<std::string> columns_of(const Results& results) {
  std::set<std::string> groups;
  std::set<std::string> more(results.metrics.begin(), results.metrics.end());
  for (OfRun run : results.runs) {
    for (const ClientGroupResult& group : run.groups) groups.insert(group.name);
    for (const auto& figure : run.figures.named) more.insert(figure.first);
  }
  if (groups.size() < 2) groups.clear();
  for (const std::string& group : groups) {
    for (const char* name : {"tps", "latency_mean_ms", "latency_p50_ms", "latency_p90_ms",
                             "latency_p99_ms", "latency_max_ms"}) {
      more.insert(group_column(group, name));
    }
  }
  std::erase_if(more, [](const std::string& name) { return row_named(name) != nullptr; });
  std::vector<std::string> names = standard_columns();
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

std::string group_column(std::string_view group, std::string_view name) {
  return fmt::format("group_{}_{}", group, name);
}

std::string cpu_role_in(const std::string& name) {
  if (!name.starts_with("cpu_") || !name.ends_with("_s")) return "";
  std::string role = name.substr(4, name.size() - 6);
  std::ranges::replace(role, '_', ' ');
  for (std::size_t known = 0; known < postgres::kRoleCount; ++known) {
    if (role == postgres::role_name(postgres::Role(known))) return role;
  }
  return role == "parallel worker" ? role : "";
}

std::optional<int> permille_in(std::string_view name, std::string_view stem) {
  const std::string prefix = fmt::format("{}_p", stem);
  if (!name.starts_with(prefix) || !name.ends_with("_ms")) return std::nullopt;
  const std::string digits(name.substr(prefix.size(), name.size() - prefix.size() - 3));
  if (digits.empty() || digits.size() > 3 || digits.front() == '0' ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  if (digits.size() < 3) return 10 * std::stoi(digits);
  // "p100" must not be taken for the 10.0th percentile.
  return digits.back() == '0' ? std::nullopt : std::optional(std::stoi(digits));
}

}  // namespace orderfs::stats
