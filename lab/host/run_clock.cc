#include "lab/host/run_clock.h"

#include <cassert>

namespace orderfs::lab {

Duration steady_now() {
  const VirtualClock* clock = VirtualClock::current();
  return clock != nullptr ? clock->host.elapsed()
                          : std::chrono::steady_clock::now().time_since_epoch();
}

double unix_now() {
  const VirtualClock* clock = VirtualClock::current();
  return to_seconds(clock != nullptr ? clock->host.unix_time()
                                     : std::chrono::system_clock::now().time_since_epoch());
}

// Neither setting needs a privilege, and a refusal costs only speed. Under SCHED_BATCH a process
// that is handed the baton does not preempt the one that is about to sleep.
VirtualClock::VirtualClock(const ClockHost::Options& options, std::filesystem::path preloaded,
                           double slowed_by)
    : host(options),
      library(std::move(preloaded)),
      slowdown(slowed_by),
      policy_before_(::sched_getscheduler(0)) {
  assert(current_ == nullptr);
  current_ = this;
  ::sched_getaffinity(0, sizeof cpus_before_, &cpus_before_);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(lease_.core(), &one);
  ::sched_setaffinity(0, sizeof one, &one);
  const sched_param none{};
  if (policy_before_ == SCHED_OTHER) ::sched_setscheduler(0, SCHED_BATCH, &none);
}

VirtualClock::~VirtualClock() {
  const sched_param none{};
  if (policy_before_ == SCHED_OTHER) ::sched_setscheduler(0, SCHED_OTHER, &none);
  ::sched_setaffinity(0, sizeof cpus_before_, &cpus_before_);
  current_ = nullptr;
}

}  // namespace orderfs::lab
