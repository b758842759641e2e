#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "stats/format/numbers.h"
#include "stats/results/full_size.h"
#include "stats/results/sample.h"
#include "stats/summary/parts.h"
#include "stats/verdict/change_text.h"
#include "stats/verdict/compare.h"

namespace orderfs::stats {
namespace {

using SummaryRows = std::vector<TextLayout::Row>;

// An arm that left a setting alone has the server's own value for it.
std::string setting_of(const RunResult& run, TextMap RunResult::*member, const std::string& key) {
  if ((run.*member).contains(key))
    return (run.*member).at(key).empty() ? "''" : (run.*member).at(key);
  if (member != &RunResult::server) return "(none)";
  if (!run.server_rest.contains(key)) return "(not set)";
  return run.server_rest.at(key).empty() ? "''" : run.server_rest.at(key);
}

std::string mean_text(const std::vector<double>& values) {
  return values.empty() ? "-" : decimal(mean_of(values));
}

std::string mean_percent(const std::vector<double>& shares) {
  return shares.empty() ? "-" : percent(mean_of(shares));
}

void show_differences(const std::vector<ArmRuns>& arms, TextLayout& page) {
  SummaryRows rows{{"<setting"}};
  for (const ArmRuns& arm : arms) rows.front().push_back("<" + arm.arm);
  const auto add = [&](TextMap RunResult::*member, const std::string& prefix) {
    TextMap all;
    for (const ArmRuns& arm : arms) all.merge(TextMap(arm.runs.front()->*member));
    for (const auto& entry : all) {
      if (member == &RunResult::environment && entry.first != "pg_bin" && entry.first != "server" &&
          entry.first != "clock" && entry.first != "cpu" && entry.first != "stack") {
        continue;
      }
      TextLayout::Row row{prefix + entry.first};
      for (const ArmRuns& arm : arms)
        row.push_back(setting_of(*arm.runs.front(), member, entry.first));
      if (std::set(row.begin() + 1, row.end()).size() > 1) rows.push_back(std::move(row));
    }
  };
  add(&RunResult::environment, "");
  add(&RunResult::server, "server.");
  add(&RunResult::machine, "machine.");
  page.heading("Settings that differ", "read back from the server and the mount");
  if (rows.size() == 1) {
    page.paragraph("None.");
  } else {
    page.whole_table(rows);
  }
}

void show_bins(const std::vector<ArmRuns>& arms, TextLayout& page) {
  const double width_s = arms.front().runs.front()->bins.width_s;
  const auto shrunken = [](const ArmRuns& arm) { return arm.runs.front()->shrunken(); };
  if (width_s == 0 || std::ranges::any_of(arms, shrunken)) return;
  page.heading("TPS in bins of " + human_duration(from_seconds(width_s)),
               "mean ± sd [min, q1, median, q3, max]");
  for (const ArmRuns& arm : arms) {
    const std::vector<double> tps = arm.bin_tps();
    page.paragraph(arm.arm);
    page.paragraph(distribution_line(tps), "    ");
    page.paragraph(fmt::format("percent of values below 10.0: {:.1f}%", percent_below(tps, 10)),
                   "    ");
  }
}

void show_checkpoints(const std::vector<ArmRuns>& arms, TextLayout& page) {
  SummaryRows rows{{"<arm", "count", "spacing s", "buffers", "write s", "sync s", "ascending",
                    "adjacent", "of all writes", "by backends"}};
  for (const ArmRuns& arm : arms) {
    const auto all = arm.each_checkpoint([](const auto& one) { return one.buffers; });
    rows.push_back({arm.arm, std::to_string(all.size()), mean_text(arm.checkpoint_spacings()),
                    mean_text(arm.each_figure("checkpoint_buffers")),
                    mean_text(arm.each_figure("checkpoint_write_s")),
                    mean_text(arm.each_figure("checkpoint_sync_s")),
                    mean_percent(arm.each_figure("ascending_share")),
                    mean_percent(arm.each_figure("adjacent_share")),
                    mean_percent(arm.each_figure("checkpointer_write_share")),
                    mean_percent(arm.each_figure("backend_write_share"))});
  }
  if (std::all_of(rows.begin() + 1, rows.end(), [](const auto& row) { return row[1] == "0"; }))
    return;
  page.heading("Checkpoints", "measured; shares are of writes to tables and indexes");
  page.whole_table(rows);
}

void show_groups(const std::vector<ArmRuns>& arms, TextLayout& page) {
  SummaryRows rows{{"<arm", "<clients", "TPS", "sd", "mean ms", "p90 ms", "p99 ms"}};
  for (const ArmRuns& arm : arms) {
    for (const std::string& group : arm.runs.front()->groups) {
      const auto each = [&](const char* name) {
        return arm.each_figure(group_column(group, name));
      };
      rows.push_back({arm.arm, group, mean_text(each("tps")),
                      arm.runs.size() < 2 ? "-" : decimal(deviation_of(each("tps"))),
                      mean_text(each("latency_mean_ms")), mean_text(each("latency_p90_ms")),
                      mean_text(each("latency_p99_ms"))});
    }
  }
  if (rows.size() <= arms.size() + 1) return;
  page.heading("Client groups", "measured");
  page.whole_table(rows, 2);
}

void show_cpu_time(const std::vector<ArmRuns>& arms, TextLayout& page) {
  std::map<std::string, std::string> columns;  // by role
  for (const ArmRuns& arm : arms) {
    for (const auto& [name, seconds] : arm.runs.front()->figures) {
      if (seconds > 0 && !cpu_role_in(name).empty()) columns[cpu_role_in(name)] = name;
    }
  }
  SummaryRows rows{{"<role"}};
  for (const ArmRuns& arm : arms) rows.front().push_back(arm.arm);
  const auto add = [&](const std::string& role, const std::string& name) {
    TextLayout::Row& row = rows.emplace_back(1, role);
    for (const ArmRuns& arm : arms) {
      const std::vector<double> seconds = arm.each_figure(name);
      row.push_back(seconds.empty() ? "-" : fmt::format("{:.3f} s", mean_of(seconds)));
    }
  };
  for (const auto& [role, name] : columns) add(role, name);
  add("all", "cpu_s");
  if (std::ranges::count(rows.back(), "-") >= std::ssize(arms)) return;
  add("charged", "cpu_charged_s");
  page.heading("CPU time of a run", "measured on this host; the charge is modelled");
  page.whole_table(rows);
}

// A heading has no room for a long name.
std::string short_label(const Metric& metric) {
  constexpr std::size_t kLongestLabel = 40;
  return metric.label.size() <= kLongestLabel ? metric.label : "The first metric";
}

void show_repeats(const Results& results, const std::vector<ArmRuns>& arms, TextLayout& page) {
  const Metric metric = metric_named(results.metrics.front());
  const auto lacks = [&](const ArmRuns& arm) { return arm.each_figure(metric.name).empty(); };
  if (std::ranges::all_of(arms, lacks)) return;
  SummaryRows rows{{"repeat"}};
  for (const ArmRuns& arm : arms) rows.front().push_back(arm.arm);
  for (int repeat = 1; repeat <= results.repeats; ++repeat) {
    TextLayout::Row& row = rows.emplace_back(1, std::to_string(repeat));
    for (const ArmRuns& arm : arms) {
      const RunResult* run = arm.repeat(repeat);
      const auto value = run == nullptr ? std::nullopt : full_size_figure(*run, metric.name);
      row.push_back(value ? value_text(metric, *value) : "-");
    }
  }
  page.heading(short_label(metric) + " of each run", basis_of(metric));
  page.whole_table(rows);
}

void show_arms(const std::vector<ArmRuns>& arms, TextLayout& page) {
  SummaryRows load{
      {"<arm", "runs", "TPS", "sd", "mean ms", "p90 ms", "p99 ms", "p99.9 ms", "max ms"}};
  SummaryRows io{{"<arm", "commit p99 ms", "ascending", "device busy", "CPU busy"}};
  for (const ArmRuns& arm : arms) {
    const auto mean = [&](const char* name) { return mean_text(arm.each_figure(name)); };
    const auto percent = [&](const char* name) { return mean_percent(arm.each_figure(name)); };
    const std::vector<double> tps = arm.each_figure("tps");
    const std::vector<double> slowest = arm.each_figure("latency_max_ms");
    load.push_back(
        {arm.arm, std::to_string(arm.runs.size()),
         tps.empty() ? "-" : fmt::format("{:.1f}", mean_of(tps)),
         tps.size() < 2 ? "-" : fmt::format("{:.1f}", deviation_of(tps)), mean("latency_mean_ms"),
         mean("latency_p90_ms"), mean("latency_p99_ms"), mean("latency_p999_ms"),
         slowest.empty() ? "-" : decimal(*std::max_element(slowest.begin(), slowest.end()))});
    io.push_back({arm.arm, mean("commit_p99_ms"), percent("ascending_share"),
                  percent("device_busy_share"), percent("cpu_busy_share")});
  }
  page.heading("Throughput and latency", "measured; device busy is modelled");
  page.whole_table(load);
  page.blank_line();
  page.whole_table(io);
}

void show_machines(const Results& results, TextLayout& page) {
  std::map<int, const Guesses*> by_repeat;
  for (const RunResult& run : results.runs) by_repeat[run.repeat] = &run.assumed;
  SummaryRows rows{{"repeat"}};
  for (const Assumption& assumption : results.assumptions) rows.front().push_back(assumption.key);
  for (const auto& [repeat, guesses] : by_repeat) {
    TextLayout::Row& row = rows.emplace_back(1, std::to_string(repeat));
    for (const Assumption& assumption : results.assumptions) {
      row.push_back(guesses->contains(assumption.key) ? guesses->at(assumption.key).value : "-");
    }
  }
  page.heading("The assumed machines", "all arms of a repeat share one");
  page.whole_table(rows);
}

void show_sweep(const Results& results, TextLayout& page) {
  const Metric metric = metric_named(results.metrics.front());
  const std::string& baseline = results.arms.front();
  for (const std::string& arm : results.arms) {
    if (arm == baseline && results.arms.size() > 1) continue;
    SummaryRows rows{results.swept};
    rows.front().push_back(baseline);
    if (arm != baseline) rows.front().insert(rows.front().end(), {arm, "%diff", "95% interval"});
    for (int point = 0; point < std::ssize(results.points); ++point) {
      TextLayout::Row& row = rows.emplace_back(results.points[point]);
      const MetricComparison* pair = results.verdict(point, arm, metric.name);
      if (pair == nullptr) {
        row.push_back(mean_text(ArmRuns(results, point, baseline).each_figure(metric.name)));
        continue;
      }
      const Change change = at_full_size(results, *pair).change;
      if (change.withheld()) {
        row.insert(row.end(), {"-", "-", "-", word_for(change.verdict)});
        continue;
      }
      row.insert(row.end(), {value_text(metric, change.baseline), value_text(metric, change.value),
                             change_text(metric, change), interval_text(metric, change)});
    }
    page.blank_line();
    page.paragraph(fmt::format("{} of {} over the sweep ({})", metric.label, arm, basis_of(metric)),
                   "==== ");
    page.whole_table(rows, results.swept.size());
  }
}

}  // namespace

void show_tables(const Results& results, TextLayout& page) {
  for (int point = 0; point < std::ssize(results.points); ++point) {
    std::vector<ArmRuns> arms;
    for (const std::string& arm : results.arms) {
      if (arms.emplace_back(results, point, arm).runs.empty()) arms.pop_back();
    }
    if (arms.empty()) continue;
    if (!results.swept.empty()) {
      page.blank_line();
      page.paragraph(results.point_label(point), "==== ");
    }
    if (arms.size() > 1) show_differences(arms, page);
    show_arms(arms, page);
    show_groups(arms, page);
    show_repeats(results, arms, page);
    show_bins(arms, page);
    show_checkpoints(arms, page);
    show_cpu_time(arms, page);
  }
  if (!results.assumptions.empty()) show_machines(results, page);
  if (!results.swept.empty()) show_sweep(results, page);
}

}  // namespace orderfs::stats
