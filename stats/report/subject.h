// The runs on the report, each a trace or a run of an experiment; and what the page and the
// headline picture agree on about them.
#pragma once

#include <optional>
#include <string>
#include <utility>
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

  const char* load_basis() const {
    return run != nullptr && run->virtual_clock ? "modelled" : "measured";
  }
  // A shrunken run is shown at full size, and what does not convert is left out (full_size.h).
  bool shrunken() const { return run != nullptr && run->shrunken(); }
  double size_factor() const { return run != nullptr ? run->shrink_size : 1; }
  double time_factor() const { return run != nullptr ? run->shrink_time : 1; }
  double rate_factor() const { return size_factor() / time_factor(); }
  double seconds(Time time) const { return to_seconds(time - origin) * time_factor(); }
  std::pair<double, double> span(Time from, Time to) const { return {seconds(from), seconds(to)}; }
};

// Names, as Cloud::name() gives them, with their colours. Later ones are drawn over earlier ones.
using Palette = std::vector<std::pair<std::string, std::string>>;
Palette actor_colours(const std::vector<Subject>& subjects);

inline constexpr std::size_t kMostColumns = 4;

// A run of each arm at the point, as positions in `subjects`. They are of the repeat whose last arm
// did in the middle against its first, so that the opening picture is not the luckiest. If no
// repeat is whole, they are the arms' first runs, and good ones where there are any. Of bare
// traces they are the first.
std::vector<std::size_t> typical_runs(const Results& results, const std::vector<Subject>& subjects,
                                      int point);

}  // namespace orderfs::stats::report
