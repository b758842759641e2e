#include "lab/host/clock.h"

#include <sched.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/text.h"

namespace orderfs::lab {
namespace {

volatile std::sig_atomic_t interrupt_pending = 0;

class WallClock final : public Clock {
 public:
  Duration now() const override { return std::chrono::steady_clock::now().time_since_epoch(); }
  double unix_now() const override {
    return to_seconds(std::chrono::system_clock::now().time_since_epoch());
  }

  // Of the CPUs that this process may use, with anyone's work.
  CpuLoad cpu_load() const override {
    const std::vector<int> cores = usable_cores();
    CpuLoad ticks;
    std::ifstream file("/proc/stat");
    for (std::string name; file >> name && name.starts_with("cpu"); file.ignore(1000, '\n')) {
      if (std::ranges::count(cores, number_in<int>(name.substr(3)).value_or(-1)) == 0) continue;
      // Time that a hypervisor has stolen counts as busy.
      for (const std::string_view state :
           {"user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"}) {
        std::uint64_t count = 0;
        file >> count;
        ticks.all += count;
        if (state != "idle" && state != "iowait") ticks.busy += count;
      }
    }
    return ticks;
  }

 private:
  // Short waits are many, and add up to much of a short run. So the naps start short.
  void nap(Duration waited) override {
    std::this_thread::sleep_for(std::clamp(waited / 8, kPollPeriod / 20, kPollPeriod));
  }
};

}  // namespace

std::vector<int> usable_cores() {
  const int first = std::max(0, ::sched_getcpu());
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cores{first};
  for (int step = 1; step < CPU_SETSIZE; ++step) {
    const int core = (first + step) % CPU_SETSIZE;
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

void catch_interrupts() {
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, [](int) { interrupt_pending = 1; });
    if (number == SIGHUP && before == SIG_IGN) std::signal(number, SIG_IGN);  // under nohup
  }
}

void throw_if_interrupted() {
  if (interrupt_pending != 0) throw Interrupted();
}

bool Clock::wait_until(const std::function<bool()>& done, Duration limit) {
  const auto poll = [&] {
    throw_if_interrupted();
    return done();
  };
  return Clock::wait_uninterrupted(poll, limit);
}

bool Clock::wait_uninterrupted(const std::function<bool()>& done, Duration limit) {
  for (const Duration start = now(); !done(); nap(now() - start)) {
    if (now() - start > limit) return false;
  }
  return true;
}

Clock& wall_clock() {
  static WallClock clock;
  return clock;
}

}  // namespace orderfs::lab
