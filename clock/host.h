// Makes a virtual clock, and watches over it. Not thread-safe: the thread that makes it is a
// participant, and holds the baton except inside sleep(). So whatever that thread does between two
// sleeps, such as starting a program or sending a signal, happens at one instant of the clock.
#pragma once

#include <sys/shm.h>
#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/units.h"
#include "clock/baton.h"
#include "clock/modelled_cpu.h"
#include "clock/watchdog.h"

namespace orderfs {

// A process's mapping of a virtual clock's page.
struct DetachClock {
  void operator()(clock_page* page) const { ::shmdt(page); }
};
using ClockAttachment = std::unique_ptr<clock_page, DetachClock>;

// How the clock was checked, and what it got wrong without having to give up.
struct ClockAccount {
  std::uint64_t jumps = 0;
  std::uint64_t audits = 0;         // sleepers that were found to have nothing to do, before a jump
  std::uint64_t late_waits = 0;     // for the model, served after their call had returned
  std::uint64_t outside_calls = 0;  // reads, writes and syncs by programs that are not on the clock
  Duration unseen_waits{};          // real time in calls that the clock does not know
  Duration cpu_busy{};              // over all modelled cores
};

class ClockHost {
 public:
  struct Options {
    ModelledCpu cpu;
    std::uint64_t seed = 0;       // of the server's random bytes
    std::optional<uid_t> shared;  // a second user whose programs may join
    Watchdog::Limits limits;
  };

  // Throws Error.
  explicit ClockHost(const Options& options);
  // Participants that are left end themselves.
  ~ClockHost();

  // Programs find the clock by this value of ORDERFS_CLOCK_VARIABLE.
  const std::string& id() const { return id_; }
  // Takes in a child that was just started with the library preloaded. It runs at the next sleep.
  // `charged`: it and its descendants compute on the modelled cores.
  void admit(pid_t child, const std::string& program, bool charged);
  // The same for the daemon, which takes its turns without the library.
  void admit_daemon(pid_t daemon);
  // To be called after sending a signal to a participant.
  void signalled(pid_t process, int number);

  // Lets the others run. `meanwhile` is called every few real milliseconds; if it throws, the
  // clock is released. Throws Error, with the cause, if the clock could not be kept honest.
  void sleep(Duration duration, const std::function<void()>& meanwhile = {});
  // From now on all run freely, by the host's clock.
  void release() { baton_release(page_.get()); }
  // The same for a clock whose results are to be used. Throws Error if it has failed.
  void finish();
  bool running() const { return baton_running(page_.get()); }

  Duration elapsed() const { return Duration(baton_now(page_.get())); }
  Duration unix_time() const { return Duration(page_->epoch) + elapsed(); }
  ClockAccount account() const;
  // The host's CPU time that charged processes have used, less the clock's own, by their last
  // titles. Those that have ended are in it.
  std::map<std::string, Duration> cpu_used() const;

 private:
  void await_baton(const std::function<void()>& meanwhile);
  void throw_if_failed() const;
  void bury(std::uint32_t holder);

  std::string id_;
  ClockAttachment page_;
  Watchdog watchdog_;
  std::int64_t next_look_ = 0;
  std::map<std::string, Duration> used_by_ended_;
};

}  // namespace orderfs
