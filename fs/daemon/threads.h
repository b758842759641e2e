// The daemon's own threads on the wall clock: the timer's and the lander's. Thread-safe.
#pragma once

#include <sys/prctl.h>

#include <deque>
#include <thread>

#include "base/mutex.h"
#include "fs/engine/surroundings.h"

namespace orderfs::fs {

// The host's clock, counted from the start of the mount, with a thread that rings its alarm.
class WallClock final : public Clock {
 public:
  Time now() const override { return Time(std::chrono::steady_clock::now() - start_); }
  timespec date() const override {
    timespec date{};
    ::clock_gettime(CLOCK_REALTIME, &date);
    return date;
  }
  std::optional<Duration> host_zero() const override { return start_.time_since_epoch(); }
  void wake_by(Time time) override {
    {
      const Lock lock(mutex_);
      alarm_ = std::min(alarm_, time);
    }
    changed_.notify_one();
  }

  // Calls `ring` at each alarm, for as long as the result lives.
  [[nodiscard]] std::jthread start(std::function<void()> ring) {
    return std::jthread([this, ring = std::move(ring)](const std::stop_token& stop) {
      ::prctl(PR_SET_NAME, "orderfs-timer");
      ::prctl(PR_SET_TIMERSLACK, 1UL);  // the default adds up to 50 us to every modelled wait
      const std::stop_callback wake(stop, [this] { wake_by(Time()); });
      const Lock lock(mutex_);
      while (!stop.stop_requested()) {
        if (alarm_ == Time::max()) {
          changed_.wait(mutex_);
        } else if (alarm_ > now()) {
          changed_.wait_until(mutex_, start_ + alarm_.time_since_epoch());
        } else {
          alarm_ = Time::max();
          const Unlock unlock(mutex_);
          ring();
        }
      }
    });
  }

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Mutex mutex_;
  Condition changed_;
  Time alarm_ GUARDED_BY(mutex_) = Time::max();
};

// Runs jobs one after another.
class JobThread final : public Jobs {
 public:
  void post(std::function<void()> job) override {
    {
      const Lock lock(mutex_);
      jobs_.push_back(std::move(job));
    }
    posted_.notify_one();
  }

  // Runs jobs for as long as the result lives, and then those that are left.
  [[nodiscard]] std::jthread start(const char* name) {
    return std::jthread([this, name](const std::stop_token& stop) {
      ::prctl(PR_SET_NAME, name);
      const std::stop_callback wake(stop, [this] { post([] {}); });
      const Lock lock(mutex_);
      while (!jobs_.empty() || !stop.stop_requested()) {
        while (jobs_.empty()) posted_.wait(mutex_);
        const std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        const Unlock unlock(mutex_);
        job();
      }
    });
  }

 private:
  Mutex mutex_;
  Condition posted_;
  std::deque<std::function<void()>> jobs_ GUARDED_BY(mutex_);
};

}  // namespace orderfs::fs
