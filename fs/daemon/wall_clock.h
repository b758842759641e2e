// The host's clock, counted from the start of the mount, with a thread that rings its alarm.
#pragma once

#include <thread>

#include "base/mutex.h"
#include "fs/engine/surroundings.h"

namespace orderfs::fs {

class WallClock final : public Clock {
 public:
  Time now() const override { return Time(std::chrono::steady_clock::now() - start_); }
  timespec date() const override;
  std::optional<Duration> host_zero() const override { return start_.time_since_epoch(); }
  void wake_by(Time time) override;

  // Calls `ring` at each alarm, for as long as the result lives.
  [[nodiscard]] std::jthread start(std::function<void()> ring);

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Mutex mutex_;
  Condition changed_;
  Time alarm_ GUARDED_BY(mutex_) = Time::max();
};

}  // namespace orderfs::fs
