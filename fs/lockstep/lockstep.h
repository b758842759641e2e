// All of the engine's surroundings on a virtual clock (clock/page.h). Thread-safe.
//
// The daemon works in steps, one at a time. A step serves one request, for the participant that
// holds the baton and waits for the reply; or it rings the engine's alarm, in the daemon's own
// turn.
//
// 1. Time stands still during a step.
// 2. A step runs the jobs that it has posted before it lets anybody go. So bytes land, and the host
//    syncs them, in no time at all, and nothing that the model sees depends on the host's speed.
// 3. The daemon takes turns only while some call waits. Otherwise the model catches up at the next
//    request, which gives the same outcome (scheduler/machine.h).
#pragma once

#include <pthread.h>

#include <atomic>
#include <deque>
#include <string>

#include "base/mutex.h"
#include "clock/host.h"
#include "fs/fuse/request_loop.h"
#include "fs/lockstep/early_answers.h"

namespace orderfs::fs {

class Lockstep final : public Clock, public RequestLoop {
 public:
  // Joins the clock with that id, whose host has started this process. Throws Error.
  Lockstep(const std::string& id, Callers& kernel);

  Callers& callers() { return answers_; }
  // To be set before run().
  void on_alarm(std::function<void()> ring) { ring_ = std::move(ring); }

  Time now() const override { return now_; }
  timespec date() const override;
  void wake_by(Time time) override;

  void run(fuse_session* session) override;
  void stop() override { stopping_ = true; }
  void interrupt() override;

  // After run() has returned, the job runs on the caller.
  void post(std::function<void()> job) override;
  void step_aside() override {}
  bool can_take_job() const override { return false; }
  bool has_next_job() const override { return false; }
  bool has_stand_in() const override { return false; }
  void await_mapped_writes() override {}

 private:
  void read_requests();
  void take_turns(pthread_t reader);
  void read_time();
  void finish_step() REQUIRES(mutex_);
  void release_handles() REQUIRES(mutex_);
  void publish_deadline();

  const ClockAttachment page_;
  const std::uint32_t slot_;
  std::function<void()> ring_;
  fuse_session* session_ = nullptr;

  Mutex mutex_;  // held for each step. It guards all below, also in calls from the engine.
  EarlyAnswers answers_;
  Time now_;
  Time alarm_ = Time::max();
  std::deque<std::function<void()>> jobs_;
  // After an early answer, the kernel may close a handle that the engine still uses.
  std::vector<std::vector<char>> closings_;

  std::atomic<bool> serving_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace orderfs::fs
