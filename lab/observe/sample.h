// This room watches somebody's running server, and writes an experiment. In it these hold:
//
// 1. It only reads: the statistics that any user may see, and on the same host /proc and /sys.
// 2. It keeps no row of data, no password, and no setting that may be a secret.
// 3. A rate comes from whole checkpoint cycles in which nothing was reset, or it is left out.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/units.h"

namespace orderfs::lab {

// Counters by name. One that cannot be had is absent.
using Counters = std::map<std::string, double>;

struct Sample {
  std::string epoch;  // changes with each restart, and each reset of the statistics
  Counters counters;  // "time" is in seconds
};

// What the samples showed.
struct Rates {
  Counters figures;               // by the columns of runs.csv
  std::set<std::string> at_most;  // those of them that are only upper bounds
  Counters per_second;
  int clients = 0;
  std::vector<std::string> notes;  // on what was left out, and why
};

// Whether the samples since the last reset hold a whole checkpoint cycle.
bool hold_a_cycle(const std::vector<Sample>& samples);
// Throws Error if no two samples can be compared.
Rates rates_of(const std::vector<Sample>& samples);

}  // namespace orderfs::lab
