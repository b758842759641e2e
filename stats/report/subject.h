// One run on the report: a trace, or a run of an experiment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stats/report/recording.h"
#include "stats/results/results.h"

namespace orderfs::stats::report {

struct Subject {
  std::string name;
  const RunResult* run = nullptr;      // none for a bare trace
  std::optional<Recording> recording;  // none if the run failed, or its trace cannot be read
  Time origin;                         // where the report's time axis has its 0
  std::vector<std::string> flags;      // why to distrust it, a sentence each

  // "a modelled hdd-7200, policy deadline"; empty if its settings are not known.
  std::string machine;
  // The same, after "recorded" or "replay of X" for a bare trace, and before the settings that tell
  // it from others on that machine.
  std::string provenance;

  // "machine 2: KEY=VALUE, ...", if its experiment assumes one for each repeat.
  std::string assumed;

  // A shrunken run is shown at full size, and what does not convert is left out (full_size.h).
  bool shrunken() const { return run != nullptr && run->shrunken(); }
  double size_factor() const { return run != nullptr ? run->shrink_size : 1; }
  double time_factor() const { return run != nullptr ? run->shrink_time : 1; }
  double rate_factor() const { return size_factor() / time_factor(); }
  double seconds(Time time) const { return to_seconds(time - origin) * time_factor(); }
  std::pair<double, double> span(Time from, Time to) const { return {seconds(from), seconds(to)}; }
};

}  // namespace orderfs::stats::report
