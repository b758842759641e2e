// How much of one file the flusher writes in a turn. Since 3.1 Linux takes half a second of the
// device's measured bandwidth (writeback_chunk_size in fs/fs-writeback.c).
//
// The bandwidth is a running mean of what the page cache has written. Linux's periods for it are
// given here as multiples of that half second, cache.chunk_time, so that they shrink with it.
#pragma once

#include <algorithm>

#include "scheduler/settings/settings.h"

namespace orderfs::scheduler {

class ChunkSize {
 public:
  // A new device is taken to write 100 MB a second.
  void reset(const DeviceSettings& device) {
    rate_ = 100.0 * kMiB / to_seconds(device.timer(std::chrono::seconds(1)));
  }

  // True if the estimate has changed.
  bool wrote(Time now, Bytes bytes, const Settings::Cache& cache) {
    if (now - std::exchange(last_write_, now) > kIdle * cache.chunk_time) {
      since_ = now;
      written_ = 0;
      return false;
    }
    written_ += bytes;
    const double elapsed = to_seconds(now - since_);
    const double unit = to_seconds(cache.chunk_time);
    if (elapsed < kInterval * unit) return false;
    const double weight = std::min(1.0, elapsed / (kMemory * unit));
    rate_ += weight * (static_cast<double>(std::exchange(written_, 0)) / elapsed - rate_);
    since_ = now;
    return true;
  }

  Bytes get(const Settings::Cache& cache) const {
    if (cache.chunk != 0) return cache.chunk;
    if (cache.flusher == FlusherKind::pdflush) return cache.chunk_step;
    const Bytes bytes =
        std::min(static_cast<Bytes>(rate_ * to_seconds(cache.chunk_time)), cache.limit() / 8);
    return (bytes / cache.chunk_step + 1) * cache.chunk_step;
  }

 private:
  static constexpr double kInterval = 0.4;  // between updates
  static constexpr double kMemory = 8;      // of the running mean
  static constexpr int kIdle = 2;           // a longer pause is left out

  double rate_ = 0;  // bytes a second
  Time since_;
  Time last_write_;
  Bytes written_ = 0;
};

}  // namespace orderfs::scheduler
