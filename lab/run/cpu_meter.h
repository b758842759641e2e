// How busy the CPUs that this process may use are, with anyone's work; or on a virtual clock, how
// busy the modelled cores are, and what the server has used of the host's.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace orderfs::lab {

class CpuMeter {
 public:
  explicit CpuMeter(int modelled_cores)
      : modelled_cores_(modelled_cores), first_(read()), last_(first_) {}

  // Call often; it takes a sample when enough time has passed.
  void poll();

  double busy_share() const;
  // The share of the samples in which the CPUs were nine tenths busy.
  double saturated_share() const;
  // Seconds of CPU time, by their columns' names. None on the wall clock.
  std::map<std::string, double> figures() const;

 private:
  struct Ticks {
    std::uint64_t busy = 0;
    std::uint64_t all = 0;
  };
  Ticks read() const;
  static std::map<std::string, double> read_figures();

  int modelled_cores_;
  Ticks first_;
  Ticks last_;
  std::map<std::string, double> first_figures_ = read_figures();
  int polls_ = 0;
  int samples_ = 0;
  int saturated_ = 0;
};

}  // namespace orderfs::lab
