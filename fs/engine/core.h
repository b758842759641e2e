// The middle of the engine. It keeps the model in step with the clock, and moves bytes and calls
// along as the model decides. Thread-safe.
//
// One lock covers the model, the held bytes and the order of the trace. Whoever changes any of
// them takes a Turn. The lock is never held across I/O or a reply.
#pragma once

#include "fs/engine/answers.h"
#include "fs/engine/lander.h"
#include "fs/engine/processes.h"
#include "scheduler/driver/driver.h"

namespace orderfs::fs {

// Calls that were served without the daemon, and have yet to be recorded.
class Inflow {
 public:
  virtual ~Inflow() = default;
  // Records those that began by `now`. Called under the engine's lock.
  virtual void drain(Time now) = 0;
};

class Core final : private scheduler::Listener {
 public:
  // Holds the lock, with the model advanced to the present. On leaving, it sets the clock's alarm,
  // starts the lander and answers the calls that have become ready.
  class THREAD_SAFETY(scoped_lockable) Turn {
   public:
    explicit Turn(Core& core) ACQUIRES(core.mutex);
    // Also finds out which process the thread belongs to (Processes::inspect).
    Turn(Core& core, pid_t thread, bool runs_on = false) ACQUIRES(core.mutex);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() RELEASES();

    ProcessId process = 0;
    bool for_sync = false;  // this thread offers to land what the turn makes durable

   private:
    Core& core_;
  };

  struct DeviceWork {
    std::uint64_t requests = 0;
    Bytes bytes = 0;
  };

  Core(const scheduler::Settings& settings, trace::Writer& trace, const Surroundings& given);

  // Every turn begins by draining it. It may be null.
  void set_inflow(Inflow* inflow) EXCLUDES(mutex);
  // The clock's alarm.
  void tick() EXCLUDES(mutex);

  // Records an event that cannot wait, and gives the model its effect.
  void perform(const trace::Event& event) REQUIRES(mutex);
  // Changes the settings. `changes` are the KEY=VALUE lines to record.
  void apply(const scheduler::Settings& settings, std::string_view changes) REQUIRES(mutex);
  // Without the lock, the answer may be out of date at once.
  bool passthrough() const { return passthrough_; }
  // Gives the call to the model, which will release() it.
  void park(Call& call) REQUIRES(mutex);
  // Sends a call on from the model's step, whether or not it took that step (call.h).
  void release(Call& call) REQUIRES(mutex);
  // Ends every fault's delay, also those that have not begun.
  void cancel_delays() REQUIRES(mutex);
  // Sends all that is held of `file` (0: of every file) to the lander, with no modelled wait.
  void land_early(FileId file) REQUIRES(mutex);

  // Stops the model for good, and fails all waiting and later calls.
  void lose_power() REQUIRES(mutex);
  bool crashed() const { return crashed_; }

  DeviceWork device_work() const REQUIRES(mutex) { return device_work_; }

  const Surroundings surroundings;
  Answers answers;
  Lander lander;
  Mutex mutex;
  Store store GUARDED_BY(mutex);
  scheduler::Driver driver GUARDED_BY(mutex);
  WaitingCalls waiting GUARDED_BY(mutex);

 private:
  void on_writeback(scheduler::SegmentId segment, FileId file, Range range) override;
  void on_durable(FileId file, std::span<const scheduler::SegmentId> segments,
                  std::uint64_t real_request) override;
  void on_issue(const DeviceRequest& request) override;
  void on_complete(const DeviceRequest&, Time, Duration) override {}
  void on_done(scheduler::Ticket ticket, Time when, Stage waited_for) override;

  void advance() REQUIRES(mutex);
  ProcessId identify(pid_t thread, bool runs_on) REQUIRES(mutex);
  void leave(bool for_sync) RELEASES(mutex);
  Time next_alarm() const REQUIRES(mutex);

  void announce_wait(Call& call) REQUIRES(mutex);
  bool needs_lander(const Call& call) REQUIRES(mutex);
  void conclude(Call& call) REQUIRES(mutex);
  void land(Batch& batch) EXCLUDES(mutex);
  void complete(const Batch& batch) REQUIRES(mutex);

  std::vector<pid_t> long_waiters() REQUIRES(mutex);
  void abandon_calls_of(pid_t thread) EXCLUDES(mutex);

  Inflow* inflow_ GUARDED_BY(mutex) = nullptr;
  Processes processes_ GUARDED_BY(mutex);
  CallList ready_ GUARDED_BY(mutex);  // to be answered when the lock is released
  DeviceWork device_work_ GUARDED_BY(mutex);
  Time alarm_ GUARDED_BY(mutex) = Time::max();
  Time next_look_at_waiters_ GUARDED_BY(mutex);
  std::atomic<bool> passthrough_;
  std::atomic<bool> crashed_ = false;
};

}  // namespace orderfs::fs
