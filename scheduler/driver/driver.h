// The one place that feeds the machine model and records what it does. The daemon gives it the
// application's calls as they happen, and replay gives it the calls of a trace, both as trace
// events. So a trace holds exactly what the model was told. Not thread-safe.
//
// It adds the model's own events to the trace: each device request, and a sample of the gauges
// every 50 ms in which they have changed.
#pragma once

#include <unordered_map>

#include "scheduler/machine.h"
#include "trace/writer.h"

namespace orderfs::scheduler {

// The text of a `set` event: a KEY=VALUE line for each setting that is not so in `before`.
std::string setting_lines(const Settings& settings, const std::vector<Assignment>& before = {});

class Driver : private Listener {
 public:
  // `listener` hears all that the model says. With no `trace`, nothing is recorded.
  Driver(const Settings& settings, Listener& listener, trace::Writer* trace);

  Time now() const { return now_; }
  // A time that has passed already changes nothing.
  void advance(Time until);
  // Advances to the model's next event. Returns false if the model is at rest.
  bool step();

  // All that follows happens now, whatever time the event carries.

  // Records the start of a call. The caller records its end with finish().
  trace::Writer::Handle begin(trace::Event call);
  void finish(trace::Writer::Handle call, const trace::Outcome& outcome);
  // Gives the model a read, write, sync or hint. The listener's on_done() then gets the ticket,
  // unless that is 0.
  void submit(const trace::Event& call, Ticket ticket);
  static bool can_wait(trace::Op op) { return op >= trace::Op::read && op <= trace::Op::hint; }

  // Records an event that cannot wait, and gives the model its effect unless it failed.
  void perform(trace::Event event);
  // `changes` are the KEY=VALUE lines to record.
  void apply(const Settings& settings, std::string_view changes);
  // Forgets a file's dirty pages, as an injected fault can. Replay does not repeat that.
  void drop_dirty(FileId file) { machine_.discard(now_, file, Range::from(0)); }
  // The real device has finished a request.
  void complete(std::uint64_t real_request) { machine_.complete(now_, real_request); }
  // Records the gauges if they have changed, without waiting for the next period.
  void sample() { sample_at(now_); }

  bool has_open_requests() const { return !open_requests_.empty(); }  // in the trace
  const Machine& machine() const { return machine_; }
  const Settings& settings() const { return machine_.settings(); }

 private:
  void on_writeback(SegmentId segment, FileId file, Range range) override;
  void on_durable(FileId file, std::span<const SegmentId> segments,
                  std::uint64_t real_request) override;
  void on_issue(const DeviceRequest& request) override;
  void on_complete(const DeviceRequest& request, Time when, Duration service) override;
  void on_done(Ticket ticket, Time when, Stage waited_for) override;

  void sample_at(Time time);

  Listener& listener_;
  trace::Writer* trace_;
  Time now_;
  Time next_sample_;
  Gauges sampled_;
  std::unordered_map<std::uint64_t, trace::Writer::Handle> open_requests_;
  Machine machine_;
};

}  // namespace orderfs::scheduler
