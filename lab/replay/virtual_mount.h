// Stands in for the daemon and its callers during a replay: it decides when each recorded call may
// start, and counts what the model then does. There are no bytes. Not thread-safe.
#pragma once

#include <algorithm>
#include <cassert>
#include <vector>

#include "lab/replay/tally.h"
#include "scheduler/driver/driver.h"

namespace orderfs::lab {

class VirtualMount : private scheduler::Listener {
 public:
  // `writer` may be null.
  VirtualMount(const scheduler::Settings& settings, trace::Writer* writer)
      : driver(settings, *this, writer) {}

  // Moves the clock to the earliest time at which `event` may start (replay.h), and returns it.
  Time wait_for_turn(const trace::Event& event) {
    const auto precedes = [&event](const Pending& pending) {
      return pending.call.process == event.process && pending.recorded_end <= event.time;
    };
    driver.advance(event.time);
    while (pending_.size() >= kMostPendingCalls || std::ranges::any_of(pending_, precedes)) {
      if (!driver.step()) break;
    }
    return driver.now();
  }

  // Takes any event but a request, a sample or a `set`. It happens now.
  void perform(const trace::Event& recorded) {
    trace::Event event = recorded;
    event.flags &= ~trace::kUnfinished;
    event.outcome = {.error = recorded.outcome.error};
    const bool refused = recorded.outcome.error != 0 && recorded.outcome.stage == Stage::none;
    if (refused || !scheduler::Driver::can_wait(event.op)) {
      if (event.op == trace::Op::process) tally.add(event);
      return driver.perform(event);
    }
    event.time = driver.now();
    event.outcome = {};
    const bool unfinished = (recorded.flags & trace::kUnfinished) != 0;
    pending_.push_back({++last_ticket_, driver.begin(event), event,
                        unfinished ? Time::max() : recorded.time + recorded.outcome.duration});
    driver.submit(event, last_ticket_);
  }

  // Lands what is held, and runs until the machine is at rest.
  void unmount() {
    if (driver.machine().gauges().dirty > 0) driver.perform({.op = trace::Op::land});
    while (driver.step()) {
    }
    driver.sample();
  }

  Tally tally;
  scheduler::Driver driver;

 private:
  // More than any mount has had parked. It bounds a stream of processes that each make one call.
  static constexpr std::size_t kMostPendingCalls = 8192;

  struct Pending {
    scheduler::Ticket ticket;
    trace::Writer::Handle handle;
    trace::Event call;  // its text is no longer valid
    Time recorded_end;
  };

  void on_writeback(scheduler::SegmentId, FileId, Range) override {}
  void on_durable(FileId, std::span<const scheduler::SegmentId>, std::uint64_t) override {}
  void on_issue(const DeviceRequest& request) override { tally.add(trace::request_event(request)); }
  void on_complete(const DeviceRequest& request, Time, Duration service) override {
    tally.charge({.busy = service}, request.origin);
  }
  void on_done(scheduler::Ticket ticket, Time when, Stage waited_for) override {
    const auto done = std::ranges::lower_bound(pending_, ticket, {}, &Pending::ticket);
    assert(done != pending_.end() && done->ticket == ticket);
    done->call.outcome = {.duration = when - done->call.time, .stage = waited_for};
    tally.add(done->call);
    driver.finish(done->handle, done->call.outcome);
    pending_.erase(done);
  }

  scheduler::Ticket last_ticket_ = 0;
  std::vector<Pending> pending_;  // by ticket
};

}  // namespace orderfs::lab
