// Results that no server made.
#pragma once

#include <fmt/core.h>

#include <regex>
#include <string>
#include <vector>

#include "lab/results/folder.h"
#include "stats/verdict/compare.h"

namespace orderfs::lab {

// The arms a and b, with a run for each TPS. A TPS of 0 is a run that failed.
inline stats::Results two_arms(const std::vector<double>& a, const std::vector<double>& b) {
  stats::Results results{
      .name = "test", .arms = {"a", "b"}, .points = {{}}, .repeats = static_cast<int>(a.size())};
  for (int i = 0; i < results.repeats; ++i) {
    for (const std::string& arm : results.arms) {
      const double tps = (arm == "a" ? a : b)[i];
      results.runs.push_back({.id = fmt::format("{}-{}", arm, i + 1),
                              .arm = arm,
                              .repeat = i + 1,
                              .failure = tps == 0 ? "it broke" : "",
                              .figures = {{"tps", tps}}});
    }
  }
  judge_results(results);
  return results;
}

inline std::filesystem::path stored(stats::Results results, const std::filesystem::path& folder) {
  if (results.recipe.experiment.empty()) results.recipe.experiment = "test.toml";
  const ResultsFolder target(folder, results, "");
  for (const stats::RunResult& run : results.runs) {
    target.clear_run(run.id);
    target.add(run);
  }
  target.publish();
  return folder;
}

// The same at 200 TPS for 100 s, with these values of a named figure, which gives the verdict.
inline stats::Results two_arms_on(const std::string& metric, const std::vector<double>& a,
                                  const std::vector<double>& b) {
  stats::Results results = two_arms(std::vector(a.size(), 200.0), std::vector(a.size(), 200.0));
  results.metrics = {metric, "tps"};
  for (stats::RunResult& run : results.runs) {
    run.end_s = 100;
    run.figures[metric] = (run.arm == "a" ? a : b)[run.repeat - 1];
  }
  judge_results(results);
  return results;
}

// With one space for each run of white space, so that a check need not know where lines break.
inline std::string unwrapped(const std::string& text) {
  return std::regex_replace(text, std::regex("\\s+"), " ");
}

}  // namespace orderfs::lab
