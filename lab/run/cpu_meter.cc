#include "lab/run/cpu_meter.h"

#include <sched.h>

#include <fstream>
#include <string>

#include "lab/server/run_clock.h"

namespace orderfs::lab {

CpuMeter::Ticks CpuMeter::read() const {
  if (const VirtualClock* clock = VirtualClock::current()) {
    const std::chrono::microseconds tick(1);
    return {.busy = static_cast<std::uint64_t>(clock->host.account().cpu_busy / tick),
            .all = static_cast<std::uint64_t>(steady_now() / tick * modelled_cores_)};
  }
  cpu_set_t allowed;
  const bool restricted = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  Ticks ticks;
  std::ifstream file("/proc/stat");
  std::string name;
  while (file >> name && name.starts_with("cpu")) {
    // user nice system idle iowait irq softirq steal; time stolen by a hypervisor counts as busy.
    std::uint64_t columns[8] = {};
    std::uint64_t all = 0;
    for (std::uint64_t& column : columns) {
      file >> column;
      all += column;
    }
    file.ignore(1000, '\n');
    if (name == "cpu" || (restricted && !CPU_ISSET(std::stoi(name.substr(3)), &allowed))) continue;
    ticks.all += all;
    ticks.busy += all - columns[3] - columns[4];
  }
  return ticks;
}

void CpuMeter::poll() {
  // The kernel counts in ticks of 10 ms, and the runner polls about as often.
  constexpr int kPollsPerSample = 25;
  if (++polls_ % kPollsPerSample != 0) return;
  const Ticks now = read();
  ++samples_;
  if (now.all > last_.all && 10 * (now.busy - last_.busy) >= 9 * (now.all - last_.all))
    ++saturated_;
  last_ = now;
}

double CpuMeter::busy_share() const {
  const Ticks now = read();
  if (now.all <= first_.all) return 0;
  return static_cast<double>(now.busy - first_.busy) / static_cast<double>(now.all - first_.all);
}

double CpuMeter::saturated_share() const {
  return samples_ == 0 ? 0 : static_cast<double>(saturated_) / samples_;
}

}  // namespace orderfs::lab
