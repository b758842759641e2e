// How busy the CPUs that this process may use are, with anyone's work.
#pragma once

#include <cstdint>

namespace orderfs::lab {

class CpuMeter {
 public:
  CpuMeter() : first_(read()), last_(first_) {}

  // Call often; it takes a sample when enough time has passed.
  void poll();

  double busy_share() const;
  // The share of the samples in which the CPUs were nine tenths busy.
  double saturated_share() const;

 private:
  struct Ticks {
    std::uint64_t busy = 0;
    std::uint64_t all = 0;
  };
  static Ticks read();

  Ticks first_;
  Ticks last_;
  int polls_ = 0;
  int samples_ = 0;
  int saturated_ = 0;
};

}  // namespace orderfs::lab
