// Makes writers wait for the device, as Linux's balance_dirty_pages does.
//
// Above the limit every writer waits. With cache.throttle=gradual, writers run free up to the
// midpoint between the background threshold and the limit, and are paced from there on. The goal
// lies halfway between that midpoint and the limit. A write of n bytes waits until the device has
// cleaned n / p bytes, where p = 1 - ((unwritten - goal) / (limit - goal))^3, so the unwritten
// bytes settle at the goal.
//
// A writer pays for a batch of writes at once, so it stops seldom and for long. Its batch ends at
// 128 kB, or once all writers together have dirtied an eighth of the unwritten bytes since it
// began, so that the device has work for the whole pause (wb_min_pause and wb_max_pause).
#pragma once

#include <optional>
#include <unordered_map>

#include "scheduler/common/job.h"
#include "scheduler/settings/settings.h"

namespace orderfs::scheduler {

class Throttle {
 public:
  void configure(const Settings& settings);

  // A writer's place among those who wait. The writer keeps it alive until it is released.
  struct Pause : ListHook<Parked> {
    explicit Pause(Job& waiting) : writer(&waiting) {}
    Job* writer;
    Bytes due_cleaned = 0;  // it ends when the device has cleaned this much in all,
    Time end;               // or at this time
  };

  // `unwritten` is always the dirty and writeback bytes, with those of the write in question.
  bool runs_free(Bytes unwritten) const { return unwritten <= free_run_; }
  // False if the writer now waits here. A direct write has `dirtied` nothing.
  bool admit(Time now, Pause& pause, ProcessId writer, Bytes dirtied, Bytes unwritten);
  void cleaned(Bytes bytes) { cleaned_ += bytes; }
  // The next job that may go on, if any.
  Job* release(Time now, Bytes unwritten);

  Time next_event(Bytes unwritten) const;
  bool holds_writers() const { return !parked_.empty(); }
  // When a writer last began or ended a wait.
  std::optional<Time> last_pause() const { return last_pause_; }
  void abandon() { parked_.clear(); }

 private:
  struct Batch {
    Bytes began = 0;  // the value of dirtied_ then
    Bytes size = 0;
  };

  // The size of the writer's batch if this write ends it, or else 0.
  Bytes add_to_batch(ProcessId writer, Bytes dirtied, Bytes unwritten);

  Bytes limit_ = 0;
  Bytes free_run_ = 0;
  Duration longest_pause_{};
  Bytes dirtied_ = 0;  // by paced writes
  std::unordered_map<ProcessId, Batch> batches_;
  Bytes cleaned_ = 0;
  Bytes promised_ = 0;  // the value of cleaned_ that the last paced write waits for
  List<Pause, Parked> parked_;
  std::optional<Time> last_pause_;
};

}  // namespace orderfs::scheduler
