// How much of one file the flusher writes in a turn. Since 3.1 Linux takes half a second of the
// device's measured bandwidth (writeback_chunk_size in fs/fs-writeback.c).
//
// The bandwidth is a running mean of what the page cache has written. Linux's periods for it are
// given here as multiples of that half second. It slows with the device, because a chunk is what
// pays for the seek to its file, and a smaller one would make a shrunken machine seek too often.
#pragma once

#include <algorithm>

#include "scheduler/settings/settings.h"

namespace orderfs::scheduler {

class ChunkSize {
 public:
  // A new device is taken to write 100 MB a second.
  void reset(const DeviceSettings& device) {
    half_second_ = device.timer(std::chrono::milliseconds(500));
    rate_ = 100.0 * kMiB / to_seconds(device.timer(std::chrono::seconds(1)));
  }

  // True if the estimate has changed.
  bool wrote(Time now, Bytes bytes) {
    if (now - std::exchange(last_write_, now) > kIdle * half_second_) {
      since_ = now;
      written_ = 0;
      return false;
    }
    written_ += bytes;
    const double elapsed = to_seconds(now - since_);
    const double unit = to_seconds(half_second_);
    if (elapsed < kInterval * unit) return false;
    const double weight = std::min(1.0, elapsed / (kMemory * unit));
    rate_ += weight * (static_cast<double>(std::exchange(written_, 0)) / elapsed - rate_);
    since_ = now;
    return true;
  }

  Bytes get(const Settings::Cache& cache) const {
    if (cache.chunk != 0) return cache.chunk;
    if (cache.flusher == FlusherKind::pdflush) return kStep;
    const Bytes bytes =
        std::min(static_cast<Bytes>(rate_ * to_seconds(half_second_)), cache.limit() / 8);
    return (bytes / kStep + 1) * kStep;
  }

 private:
  static constexpr Bytes kStep = 4 * kMiB;
  static constexpr double kInterval = 0.4;  // between updates
  static constexpr double kMemory = 8;      // of the running mean
  static constexpr int kIdle = 2;           // a longer pause is left out

  Duration half_second_{};
  double rate_ = 0;  // bytes a second
  Time since_;
  Time last_write_;
  Bytes written_ = 0;
};

}  // namespace orderfs::scheduler
