// The runner's time. It is the host's, except while a VirtualClock exists in this process. Then
// every Process that is started is put on that clock, and every wait_until() and its limit go by
// it. So the steps of a run are written once, for both clocks. Not thread-safe.
#pragma once

#include <sched.h>

#include <filesystem>

#include "clock/host.h"
#include "lab/host/core_lease.h"

namespace orderfs::lab {

// From an arbitrary start.
Duration steady_now();
// As the server's log and pgbench's have it, in seconds.
double unix_now();

class VirtualClock {
 public:
  // Confines this process, and so those that it starts, to one of the host's cores: only one
  // of them runs at a time, and waking another CPU would cost more than the work. Throws Error.
  VirtualClock(const ClockHost::Options& options, std::filesystem::path preloaded,
               double slowed_by);
  VirtualClock(const VirtualClock&) = delete;
  VirtualClock& operator=(const VirtualClock&) = delete;
  ~VirtualClock();

  // Null on the wall clock.
  static VirtualClock* current() { return current_; }

  ClockHost host;
  const std::filesystem::path library;  // to preload
  const double slowdown;  // of the machine; the runner looks at it that much less often

 private:
  static inline VirtualClock* current_ = nullptr;

  CoreLease lease_{usable_cores()};
  cpu_set_t cpus_before_{};
  int policy_before_ = SCHED_OTHER;
};

}  // namespace orderfs::lab
