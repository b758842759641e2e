#include "stats/report/subject.h"

#include <algorithm>
#include <map>

#include "stats/results/metrics.h"

namespace orderfs::stats::report {

// Okabe and Ito's palette, which readers with any common colour blindness can tell apart, and a few
// darker colours.
Palette actor_colours(const std::vector<Subject>& subjects) {
  constexpr const char* kNamed[kMostNamedActors] = {"#d55e00", "#0072b2", "#009e73", "#e69f00",
                                                    "#cc79a7", "#b8a800", "#7b4b94", "#8c510a"};
  Palette palette = {
      {"reads", "#a3a3a3"}, {"filesystem", "#000000"}, {"other", "#40484f"}, {"WAL", "#56b4e9"}};
  const auto traced =
      std::ranges::find_if(subjects, [](const Subject& one) { return one.recording.has_value(); });
  if (traced != subjects.end()) {
    const std::vector<std::string>& named = traced->recording->summary.actor_names.added();
    for (std::size_t i = 0; i < named.size(); ++i) palette.emplace_back(named[i], kNamed[i]);
  }
  palette.insert(palette.end(), {{"logical workers", "#8c510a"},
                                 {"I/O workers", "#7b4b94"},
                                 {"startup", "#cc79a7"},
                                 {"autovacuum", "#e69f00"},
                                 {"background writer", "#009e73"},
                                 {"backends", "#0072b2"},
                                 {"checkpointer", "#d55e00"}});
  return palette;
}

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
