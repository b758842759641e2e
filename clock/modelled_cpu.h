// The CPUs of the modelled server, on a virtual clock (clock/preload/cpu.h).
#pragma once

#include <optional>

#include "base/units.h"

namespace orderfs {

struct ModelledCpu {
  int cores = 1;
  std::optional<Duration> statement;  // nothing: the measured CPU time
  double slowdown = 1;                // of a measured time; a stated one is slowed already
};

}  // namespace orderfs
