// The virtual clock (clock/host.h), as the lab is handed it.
#pragma once

#include <sched.h>

#include <filesystem>
#include <span>

#include "base/fd.h"
#include "clock/host.h"
#include "lab/host/clock.h"

namespace orderfs::lab {

// Spreads runs over the host's cores, even if separate commands start them.
// A lease is a name among Linux's abstract sockets, so it ends with its process, however that ends.
class CoreLease {
 public:
  // Takes the first of `cores` among those that have the fewest leases. Throws Error.
  explicit CoreLease(std::span<const int> cores);

  int core() const { return core_; }

 private:
  Fd socket_;
  int core_ = 0;
};

class VirtualClock final : public Clock {
 public:
  // Confines this process, and so those that it starts, to one of the host's cores: only one
  // of them runs at a time, and waking another CPU would cost more than the work. Throws Error.
  VirtualClock(ClockHost::Options options, std::filesystem::path library);
  ~VirtualClock() override;

  Duration now() const override { return host.elapsed(); }
  double unix_now() const override { return to_seconds(host.unix_time()); }
  CpuLoad cpu_load() const override;
  bool wait_uninterrupted(const std::function<bool()>& done, Duration limit) override;

  void equip(Launch& launch) const override;
  void started(pid_t child, const Launch& launch) override;
  void signalled(pid_t child, int number) override { host.signalled(child, number); }

  ClockHost host;

 private:
  void nap(Duration waited) override;

  std::filesystem::path library_;  // to preload
  ModelledCpu cpu_;
  CoreLease lease_{usable_cores()};
  cpu_set_t cpus_before_{};
  int policy_before_ = ::sched_getscheduler(0);
};

}  // namespace orderfs::lab
