// From a running server to the text of an experiment.
#pragma once

#include "lab/observe/watched_host.h"

namespace orderfs::lab {

struct Observation {
  ServerFacts server;
  std::optional<WatchedHost> host;
  Rates rates;
};

// For `duration`, or without one until it has seen a whole checkpoint cycle. Ctrl-C ends it early.
// Throws Error.
Observation observe(std::optional<Duration> duration);

std::string experiment_of(const Observation& seen);

}  // namespace orderfs::lab
