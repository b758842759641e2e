// How busy a clock's CPUs have been since the meter was made.
#pragma once

#include "lab/host/clock.h"

namespace orderfs::lab {

class CpuMeter {
 public:
  explicit CpuMeter(const Clock& clock) : clock_(&clock) {}

  // Call at each poll. The kernel counts in ticks as long as those, so only some are samples.
  void poll() {
    constexpr int kPollsPerSample = 25;
    if (++polls_ % kPollsPerSample != 0) return;
    const CpuLoad now = clock_->cpu_load();
    ++samples_;
    if (busy_between(last_, now) >= 0.9) ++saturated_;
    last_ = now;
  }

  double busy_share() const { return busy_between(first_, clock_->cpu_load()); }
  // The share of the samples in which the CPUs were nine tenths busy.
  double saturated_share() const {
    return samples_ == 0 ? 0 : static_cast<double>(saturated_) / samples_;
  }

 private:
  static double busy_between(CpuLoad from, CpuLoad to) {
    if (to.all <= from.all) return 0;
    return static_cast<double>(to.busy - from.busy) / static_cast<double>(to.all - from.all);
  }

  const Clock* clock_;
  CpuLoad first_ = clock_->cpu_load();
  CpuLoad last_ = first_;
  int polls_ = 0;
  int samples_ = 0;
  int saturated_ = 0;
};

}  // namespace orderfs::lab
