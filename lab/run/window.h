// Waits out a run's warm-up and its measurement.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lab/run/progress.h"
#include "lab/server/mount.h"
#include "lab/workload/load.h"
#include "lab/workload/tasks.h"

namespace orderfs::lab {

// Exactly the measured checkpoints lie between these marks in the trace.
inline constexpr const char* kWarmedUpMark = "warm-up ends";
inline constexpr const char* kMeasuredMark = "measurement ends";

// Times are Unix seconds.
struct Window {
  double begin = 0;
  double end = 0;
  std::vector<ServerLog::Checkpoint> checkpoints;  // that began in it, or at its end
  double cpu_busy_share = 0;
  double cpu_saturated_share = 0;
  std::map<std::string, double> figures;  // further ones, by their columns' names
};

// Whole cycles run from the first checkpoint that begins after the warm-up to the beginning of a
// later one. Without cycles or a duration, it lasts until the commands end. Throws Error if the
// server or the load ends, or the run outlasts its limit.
Window await_window(const RunSpec& spec, Server& server, Load& load, Tasks& tasks, RunMount& mount,
                    Progress& progress);

}  // namespace orderfs::lab
