// The event loop inside Machine. It moves the time from one event to the next, and after each one
// runs every job and stage that can go on.
//
// Between calls the kernel is settled: every job waits for something that only an event or another
// call will change. It settles after a call or an event, and never just because time has passed.
// That is why the outcome does not depend on how often it is advanced.
#pragma once

#include "scheduler/kernel/tasks.h"

namespace orderfs::scheduler {

class Kernel {
 public:
  Kernel(const Settings& settings, Listener& listener);

  void advance(Time now) {
    while (next_event_ <= now && next_event_ != kNever) take_next_event();
    shared.now = std::max(shared.now, now);
  }
  // Call it after any change to the parts below.
  void settle();
  void answer_at_once(const Call& call) {
    shared.listener.on_done(call.ticket, shared.now, Stage::none);
  }
  void start(const Call& call, const Work& work) {
    tasks.start_call(call, work);
    settle();
  }
  void apply(const Settings& settings);
  Time next_event() const { return next_event_; }

  Shared shared;
  MountTable mounts{shared};
  Writeback writeback{shared, mounts};
  Tasks tasks{shared, mounts, writeback};

 private:
  // Fires at multiples of a period, but only while there is work for it.
  class Timer {
   public:
    void arm(bool needed, Time now, Duration period);
    void stop() { due_ = kNever; }
    bool fires(Time now) { return due_ <= now && std::exchange(due_, kNever) != kNever; }
    Time due() const { return due_; }

   private:
    Time due_ = kNever;
  };

  void take_next_event();
  bool resume_jobs();
  void schedule_next_event();
  Time start_of_looking(Duration period);
  void configure_cache();
  void abandon();

  Timer expiry_timer_;
  Timer commit_timer_;
  Time next_event_ = kNever;
};

}  // namespace orderfs::scheduler
