#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "stats/results/sample.h"
#include "stats/summary/parts.h"
#include "stats/verdict/change_text.h"
#include "stats/verdict/compare.h"

namespace orderfs::stats {
namespace {

using Arms = std::vector<ArmRuns>;

std::string setting_of(const Results& results, const ArmRuns& arm, const std::string& key) {
  const TextMap& facts = arm.runs.front()->environment;
  if (key == "server") return facts.contains(key) ? facts.at(key) : "none";
  const std::string value = results.setting(arm.arm, key).value_or("(not set)");
  return value.empty() ? "''" : clipped_value(value);
}

void show_differences(const Results& results, const Arms& arms, TextLayout& page) {
  std::set<std::string> keys{"server"};
  keys.insert(results.searched.begin(), results.searched.end());
  std::vector<TextLayout::Row> rows{{"<What differs"}};
  for (const ArmRuns& arm : arms) {
    rows.front().push_back("<" + arm.arm);
    const std::string prefix = fmt::format("arms.{}.", arm.arm);
    for (const TextMap* written : {&results.definition, &results.implied}) {
      for (const auto& entry : *written) {
        if (entry.first.starts_with(prefix)) keys.insert(entry.first.substr(prefix.size()));
      }
    }
  }
  for (const std::string& key : keys) {
    TextLayout::Row row{key};
    for (const ArmRuns& arm : arms) row.push_back(setting_of(results, arm, key));
    if (std::set(row.begin() + 1, row.end()).size() > 1) rows.push_back(std::move(row));
  }
  page.blank_line();
  if (rows.size() == 1) return page.paragraph("The arms do not differ in any key.");
  page.whole_table(rows);
}

// The metrics, and a few figures that say where a difference comes from.
std::vector<std::string> figures_to_show(const Results& results, const RunResult& run) {
  constexpr double kLeastCpuShare = 0.02;
  std::vector<std::string> names = results.metrics;
  names.insert(names.end(),
               {"tps", "latency_mean_ms", "latency_p99_ms", "latency_max_ms", "commit_p99_ms",
                "checkpoint_sync_s", "ascending_share", "device_busy_share"});
  if (run.statement_s == 0) names.emplace_back("cpu_s");
  for (const auto& [name, value] : run.figures) {
    const bool of_group = !metric_named(name).group.empty() && run.groups.size() > 1;
    const bool of_role = !cpu_role_in(name).empty() && run.statement_s == 0 && !run.server.empty();
    if ((of_group && (name.ends_with("_tps") || name.ends_with("_p99_ms"))) ||
        (of_role && value > kLeastCpuShare * run.figure("cpu_s"))) {
      names.push_back(name);
    }
  }
  return names;
}

void show_figures(const Results& results, const Arms& arms, TextLayout& page) {
  std::vector<TextLayout::Row> rows{{"<Mean (95% interval)"}};
  for (const ArmRuns& arm : arms) rows.front().push_back(arm.arm);
  std::set<std::string> shown;
  for (const std::string& name : figures_to_show(results, *arms.back().runs.front())) {
    TextLayout::Row row{metric_named(name).label};
    for (const ArmRuns& arm : arms) {
      const std::optional<ArmFigure> figure = arm.figure(name);
      row.push_back(figure ? figure_text(*figure) : "-");
    }
    if (shown.insert(name).second && std::ranges::count(row, "-") < std::ssize(arms))
      rows.push_back(std::move(row));
  }
  page.blank_line();
  page.whole_table(rows);
}

void show_bins(const Arms& arms, TextLayout& page) {
  const double width_s = arms.front().runs.front()->bins.width_s;
  const auto shrunken = [](const ArmRuns& arm) { return arm.runs.front()->shrunken(); };
  if (width_s == 0 || std::ranges::any_of(arms, shrunken)) return;
  page.blank_line();
  page.paragraph(fmt::format("TPS in bins of {}: mean ± sd [min, q1, median, q3, max]",
                             exact_duration(from_seconds(width_s))));
  for (const ArmRuns& arm : arms) {
    std::vector<double> tps;
    for (const RunResult* run : arm.runs)
      tps.insert(tps.end(), run->bins.tps.begin(), run->bins.tps.end());
    const double stalled = percent_below(tps, 10);
    page.paragraph(fmt::format("{}: {}{}", arm.arm, distribution_line(tps),
                               stalled > 0 ? fmt::format("; {:.1f}% below 10.0", stalled) : ""));
  }
}

}  // namespace

void show_tables(const Results& results, TextLayout& page) {
  Arms arms;
  for (const std::string& arm : results.arms) {
    if (arms.emplace_back(results, 0, arm).runs.empty()) arms.pop_back();
  }
  if (arms.size() > 1) show_differences(results, arms, page);
  if (arms.empty() || !results.swept.empty()) return;
  show_figures(results, arms, page);
  show_bins(arms, page);
}

}  // namespace orderfs::stats
