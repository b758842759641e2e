// What a sweep or a search trades: each required figure against the goal, or else against a key.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "stats/report/page.h"
#include "stats/report/tables.h"
#include "stats/verdict/change_text.h"
#include "stats/verdict/requirement.h"

namespace orderfs::stats::report {
namespace {

using nlohmann::json;

// A dot for each arm at each point that has both figures. A word has no place of its own.
json trade_dots(const Results& tried, const std::string& across, const std::string& column,
                const TextMap& chosen) {
  const std::size_t key = std::ranges::find(tried.swept, across) - tried.swept.begin();
  json dots = json::array();
  for (int point = 0; point < std::ssize(tried.points); ++point) {
    TextMap values;
    for (std::size_t i = 0; i < tried.swept.size(); ++i)
      values[tried.swept[i]] = tried.points[point][i];
    for (const std::string& arm : tried.arms) {
      const auto x = ArmRuns(tried, point, arm).figure(across);
      const auto y = ArmRuns(tried, point, arm).figure(column);
      if (!y || (!x && key == tried.swept.size())) continue;
      const std::string label = x ? value_text(metric_named(across), x->mean) : values[across];
      json dot = {{"arm", arm},
                  {"label", clipped(label)},
                  {"change", y->mean},
                  {"chosen", values == chosen},
                  {"cells", Cells{tried.point_label(point), figure_text(*y)}}};
      if (const auto place = x ? x->mean : quantity_in(label)) dot["x"] = *place;
      if (y->runs > 1) dot["bounds"] = {y->low, y->high};
      dots.push_back(dot);
    }
  }
  return dots;
}

}  // namespace

json trade_off_data(const Results& results) {
  json plots = json::array();
  if (results.runs.empty()) return plots;
  const std::filesystem::path trials = results.runs.front().folder / "../../search";
  const bool searched = is_results_folder(trials);
  const Results tried = searched ? read_results(trials) : results;
  if (tried.swept.empty()) return plots;
  const std::string& goal = results.goal.name;
  const auto add = [&](const std::string& across, const std::string& column,
                       const std::vector<double>& required, const std::string& remark) {
    const Metric metric = metric_named(column);
    const TextMap& chosen = searched ? results.search.candidate : results.best;
    const char* what = tried.trials ? "trials, whose best flatters itself" : "line: 95% interval";
    plots.push_back({{"across", metric_named(across).label},
                     {"label", metric.label},
                     {"unit", metric.unit},
                     {"remark", remark + what},
                     {"required", required},
                     {"dots", trade_dots(tried, across, column, chosen)}});
  };
  for (const std::string& text : results.require) {
    const Condition condition(text);
    const auto start = ArmRuns(results, 0, kStartArm).figure(condition.column);
    // In a sweep each point has its own baseline, so the plot of the changes has that line.
    if (condition.relative && !(searched && start)) continue;
    const double bound =
        condition.relative ? start->mean * (1 + condition.bound / 100) : condition.bound;
    const bool traded = !goal.empty() && goal != condition.column;
    add(traded ? goal : tried.swept.front(), condition.column, {bound}, "dashed: " + text + " · ");
  }
  const bool of_key = goal.empty() || std::ranges::count(tried.swept, goal) > 0;
  if (plots.empty() && tried.arms.size() == 1) {
    for (const std::string& key : tried.swept)
      add(key, of_key ? results.metrics.front() : goal, {}, "");
  }
  return plots;
}

}  // namespace orderfs::stats::report
