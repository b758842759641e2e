#include "stats/report/typical.h"

#include <algorithm>
#include <map>

#include "stats/results/metrics.h"

namespace orderfs::stats::report {

std::vector<std::size_t> typical_runs(const Results& results, const std::vector<Subject>& subjects,
                                      int point) {
  using Positions = std::vector<std::size_t>;
  const auto figure = [&](std::size_t i) {
    return figure_of(*subjects[i].run, results.metrics.front());
  };
  Positions firsts;
  std::map<int, Positions> by_repeat;
  for (const std::string& arm : results.arms) {
    std::optional<std::size_t> first;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      const RunResult& run = *subjects[i].run;
      if (run.point != point || run.arm != arm) continue;
      if (!first || (!figure(*first) && figure(i))) first = i;
      if (figure(i)) by_repeat[run.repeat].push_back(i);
    }
    if (first) firsts.push_back(*first);
  }
  std::vector<std::pair<double, Positions>> whole;
  for (const auto& [repeat, runs] : by_repeat) {
    if (runs.size() != firsts.size()) continue;
    const double baseline = *figure(runs.front());
    whole.emplace_back(*figure(runs.back()) / (baseline == 0 ? 1 : baseline), runs);
  }
  std::sort(whole.begin(), whole.end());
  Positions chosen = whole.empty() ? firsts : whole[(whole.size() - 1) / 2].second;
  for (std::size_t i = 0; firsts.empty() && i < subjects.size(); ++i) chosen.push_back(i);
  chosen.resize(std::min(chosen.size(), kMostColumns));
  return chosen;
}

}  // namespace orderfs::stats::report
