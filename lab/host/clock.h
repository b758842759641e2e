// This room is what the lab takes from its host: time, processes, isolation, cores and scratch
// space. It knows nothing of experiments, and in it these hold:
//
// 1. Every wait has a limit, and goes by a clock that it was handed.
// 2. No child outlives the runner, and no scratch space does, even after SIGKILL.
// 3. Ctrl-C surfaces as Interrupted at the next wait, and so cleans up as any failure does.
#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "base/error.h"
#include "base/units.h"

namespace orderfs::lab {

class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted; the same command resumes the experiment") {}
};

// From now on SIGINT, SIGTERM and SIGHUP make the next wait throw Interrupted.
void catch_interrupts();
void throw_if_interrupted();

class TimedOut : public Error {
 public:
  TimedOut(std::string_view what, Duration limit)
      : Error("{} did not finish in {}", what, human_duration(limit)) {}
};

// The limit for what a program answers at once on an idle host.
inline constexpr Duration kQuickAnswer = std::chrono::seconds(60);
inline constexpr Duration kPollPeriod = std::chrono::milliseconds(10);

// The CPU numbers that this process may use, starting with the one that it is on.
std::vector<int> usable_cores();

struct Launch;

// In any one unit, since some start.
struct CpuLoad {
  std::uint64_t busy = 0;
  std::uint64_t all = 0;
};

// The time that a run goes by, and the CPUs that it runs on. So the steps of a run are written
// once: for the host's clock, for a virtual one, and for a test's. Not thread-safe.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  // From an arbitrary start.
  virtual Duration now() const = 0;
  // As the server's log and pgbench's have it, in seconds.
  virtual double unix_now() const = 0;
  virtual CpuLoad cpu_load() const = 0;

  // Polls until `done`. Returns false if `limit` passes first. Throws Interrupted, and Error if the
  // clock fails.
  bool wait_until(const std::function<bool()>& done, Duration limit);
  // The same for cleaning up, which nothing must cut short.
  virtual bool wait_uninterrupted(const std::function<bool()>& done, Duration limit);

  // Process tells its clock of each start and each signal.
  virtual void equip(Launch& /*launch*/) const {}
  virtual void started(pid_t /*child*/, const Launch& /*launch*/) {}
  virtual void signalled(pid_t /*child*/, int /*number*/) {}

 protected:
  // Between two polls of a wait that has lasted for `waited`.
  virtual void nap(Duration waited) = 0;
};

// The host's. While the runner waits by it, a virtual clock stands still.
Clock& wall_clock();

}  // namespace orderfs::lab
