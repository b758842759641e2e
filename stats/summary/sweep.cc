#include <fmt/format.h>

#include <algorithm>

#include "stats/summary/parts.h"
#include "stats/verdict/change_text.h"
#include "stats/verdict/compare.h"
#include "stats/verdict/goal.h"

namespace orderfs::stats {
namespace {

// A key's last part, unless another key ends in it too.
std::string short_key(const std::string& key, const std::vector<std::string>& keys) {
  const std::string last = key.substr(key.rfind('.') + 1);
  const auto shares = [&](const std::string& other) { return other.ends_with("." + last); };
  return std::ranges::count_if(keys, shares) > 1 ? key : last;
}

TextLayout::Row lone_cells(const Results& results, const ArmRuns& arm) {
  TextLayout::Row cells;
  for (const std::string& name : results.metrics) {
    const std::optional<ArmFigure> figure = arm.figure(name);
    cells.push_back(figure ? figure_text(*figure) : "-");
  }
  return cells;
}

TextLayout::Row paired_cells(const Results& results, const ArmRuns& arm, const Metric& metric) {
  const MetricComparison* pair = results.verdict(arm.point, arm.arm, metric.name);
  if (pair == nullptr || pair->change.withheld()) return {"-", "-", "-", "-", "no verdict"};
  const Change& change = pair->change;
  return {value_text(metric, change.baseline), value_text(metric, change.value),
          change_text(metric, change), interval_text(metric, change), verdict_text(results, *pair)};
}

// `metric` is null for an arm that is alone, whose table has them all.
void show_ranking(const Results& results, const std::string& arm, const Metric* metric,
                  TextLayout& page) {
  std::vector<TextLayout::Row> rows(1);
  for (const std::string& key : results.swept)
    rows[0].push_back("<" + short_key(key, results.swept));
  if (metric != nullptr) {
    rows[0].insert(rows[0].end(), {results.arms[0], arm, "%diff", "95% interval", "<verdict"});
  } else {
    for (const std::string& name : results.metrics) rows[0].push_back(metric_named(name).label);
  }
  if (!results.checks.empty()) rows[0].emplace_back("<required");
  for (const int point : ranked_points(results, arm)) {
    const ArmRuns runs(results, point, arm);
    const TextLayout::Row cells =
        metric != nullptr ? paired_cells(results, runs, *metric) : lone_cells(results, runs);
    rows.push_back(results.points[point]);
    rows.back().insert(rows.back().end(), cells.begin(), cells.end());
    if (!results.checks.empty()) rows.back().push_back(word_for(outcome_of(results, point, arm)));
  }
  if (!page.text().empty()) page.blank_line();
  page.paragraph(
      fmt::format(
          "{} of {} over the sweep, ranked by its {}",
          metric != nullptr ? metric->label : "The figures", arm,
          metric_named(results.goal.name.empty() ? results.metrics[0] : results.goal.name).label),
      "");
  page.whole_table(rows, results.swept.size());
}

}  // namespace

void show_sweep(const Results& results, TextLayout& page) {
  if (results.arms.size() == 1) show_ranking(results, results.arms.front(), nullptr, page);
  for (auto arm = results.arms.begin() + 1; arm != results.arms.end(); ++arm) {
    for (const std::string& name : results.metrics) {
      const Metric metric = metric_named(name);
      show_ranking(results, *arm, &metric, page);
      const auto withheld = std::ranges::find_if(results.verdicts, [&](const auto& pair) {
        return pair.arm == *arm && pair.metric == name && pair.change.withheld();
      });
      if (withheld != results.verdicts.end())
        page.paragraph(withheld_text(metric, withheld->change));
    }
  }
}

}  // namespace orderfs::stats
