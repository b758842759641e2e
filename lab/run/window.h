// The measured part of a run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lab/server/server_log.h"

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

}  // namespace orderfs::lab
