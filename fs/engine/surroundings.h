// All that the engine is handed: its clock, its callers and its threads. The daemon gives it real
// ones, and its tests give it fakes. Every method must be thread-safe.
#pragma once

#include <sys/types.h>

#include <ctime>
#include <functional>
#include <optional>
#include <span>

#include "base/units.h"
#include "trace/event.h"

namespace orderfs::fs {

class Clock {
 public:
  virtual ~Clock() = default;

  virtual Time now() const = 0;
  // The same moment by the calendar, for the times of files.
  virtual timespec date() const = 0;
  // The host's CLOCK_MONOTONIC when now() was 0, if this clock runs with that one.
  virtual std::optional<Duration> host_zero() const { return std::nullopt; }
  // Has Core::tick() called at `time`, or sooner if an earlier time was asked for. A tick answers
  // every request that was made before it.
  virtual void wake_by(Time time) = 0;
};

// An application's call that waits for its reply.
struct Request {
  void* id = nullptr;  // for Callers alone
  pid_t thread = 0;    // 0 for the kernel itself, or a thread in another pid namespace
  bool by_shim = false;
  bool renamed = false;  // by Callers::before_wait()
};

struct Reply {
  trace::Op op = trace::Op::write;
  int error = 0;
  Bytes bytes = 0;             // read or written; a write can fail after some
  const char* data = nullptr;  // of a read
};

class Callers {
 public:
  virtual ~Callers() = default;

  // The call may have to wait for time to pass, and will get `expected` unless it then fails. The
  // result stands for the request from now on. Called under the engine's lock.
  virtual Request before_wait(const Request& request, const Reply& /*expected*/, bool /*is_sync*/) {
    return request;
  }
  // Called once for each request, with no lock held.
  virtual void reply(const Request& request, const Reply& reply) = 0;
  // Whether a signal is ending the thread. It may wait for the host.
  virtual bool was_killed(pid_t thread) = 0;
};

// Runs work that may wait for the host.
class Jobs {
 public:
  virtual ~Jobs() = default;
  virtual void post(std::function<void()> job) = 0;
};

// The threads that bring the engine its calls. They run jobs too.
class WorkerPool : public Jobs {
 public:
  // This thread is about to wait for the host, so another has to take the next call.
  virtual void step_aside() = 0;
  // Whether this thread would itself start a job that it posted now, once its call returns.
  virtual bool can_take_job() const = 0;
  // Whether this thread has posted a job that waits for it.
  virtual bool has_next_job() const = 0;
};

struct Surroundings {
  Clock& clock;
  Callers& callers;
  WorkerPool& workers;
  Jobs& lander;        // a thread of its own, so that slow syncs never keep bytes from landing
  Bytes memory_limit;  // for held pages
};

}  // namespace orderfs::fs
