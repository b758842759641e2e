#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "base/escape.h"
#include "stats/results/metrics.h"
#include "stats/summary/render.h"

namespace orderfs::stats {

std::string runs_csv(const Results& results) {
  const std::vector<std::string> columns = columns_of(results);
  std::string csv = "arm,repeat,tps,run,status,flags,seed";
  for (const std::string& key : results.swept) csv += "," + csv_field(key);
  for (const std::string& column : columns) csv += "," + csv_field(column);
  csv += ",clock";
  for (const Assumption& assumption : results.assumptions)
    csv += "," + csv_field("assume." + assumption.key);
  csv += "\n";

  for (const RunResult& run : results.runs) {
    const auto number = [&](const std::string& name) {
      const std::optional<double> value = figure_of(run, name);
      if (!value) return std::string();
      // Counts and bytes keep all their digits.
      return std::abs(*value) < 1e6 ? fmt::format("{:.6g}", *value) : fmt::format("{:.0f}", *value);
    };
    std::string flags;
    for (const RunFlag& flag : run.flags) flags += (flags.empty() ? "" : " ") + word_for(flag.kind);
    csv += fmt::format("{},{},{},{},{},{},{}", csv_field(run.arm), run.repeat, number("tps"),
                       csv_field(run.id), run.ok() ? "ok" : "failed", csv_field(flags), run.seed);
    for (const std::string& value : results.points[run.point]) csv += "," + csv_field(value);
    for (const std::string& column : columns) csv += "," + number(column);
    csv += fmt::format(",{}", run.clock());
    for (const Assumption& assumption : results.assumptions) {
      const auto guess = run.assumed.find(assumption.key);
      csv += "," + (guess == run.assumed.end() ? "" : csv_field(guess->second.value));
    }
    csv += "\n";
  }
  return csv;
}

}  // namespace orderfs::stats
