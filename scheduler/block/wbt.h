// Writeback throttling, as Linux has done it since 4.10 (block/blk-wbt.c and blk-rq-qos.c).
//
// It limits the buffered writes that are queued or issued. A sync may fill the whole depth, a hint
// half of it, and the flusher a quarter. After each window of about 100 ms the depth halves if even
// the quickest read missed the target, and otherwise doubles, up to 3/4 of the device's queue.
//
// It has no timer of its own: each method that takes a time first judges the windows that have
// ended, so an idle device is at rest.
#pragma once

#include "scheduler/common/request.h"

namespace orderfs::scheduler {

class Wbt {
 public:
  struct Config {
    Duration target{};  // 0: off
    Duration window{};
    std::uint32_t usual_depth = 1;
    std::uint32_t device_depth = 1;
    bool write_cache = false;  // the device takes flushes
    bool operator==(const Config&) const = default;
  };

  enum class Urgency : std::uint8_t { background, normal, sync };

  void configure(const Config& config);
  bool on() const { return config_.target > Duration::zero(); }

  bool admits(Time now, Urgency urgency);
  // Counts a write, until it is completed or released.
  void count(Time now, Request& write);
  void release(Time now, Request& write);
  void issued(Time now, const Request& request);
  void completed(Time now, Request& request);
  // A writer has had to wait at the dirty limit, so for a second every write is urgent.
  void hurry(Time since) { hurried_until_ = since + 10 * config_.window; }

  // True once after each moment at which Linux wakes the writers that wait.
  bool take_wake_up(Time now);
  // When the depth may next rise without a completion.
  Time next_rise() const { return at_most_ ? kNever : window_end_; }

 private:
  struct Samples {
    std::uint32_t reads = 0;
    std::uint32_t writes = 0;
    Duration quickest_read = Duration::max();
  };

  std::uint32_t limit(Urgency urgency) const;
  void catch_up(Time now);
  void judge_window();
  void start_window(Time start);
  void raise();
  void lower(bool at_once);
  void set_step(int step);

  Config config_;
  int step_ = 0;  // how often the usual depth has been halved; below 0, doubled
  std::uint32_t depth_ = 1;
  bool at_most_ = false;
  std::uint32_t counted_ = 0;
  bool wake_up_ = false;

  Duration window_{};
  Time window_end_ = kNever;
  Samples samples_;
  int quiet_windows_ = 0;
  std::uint64_t watched_read_ = 0;  // the id of one that is at the device
  Time watched_since_;
  Time reads_near_until_;
  Time hurried_until_;
};

}  // namespace orderfs::scheduler
