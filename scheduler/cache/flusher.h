// Chooses what one device's flusher thread writes next.
//
// In Linux's order, files take turns, oldest-dirtied first. A turn is a chunk, by ascending offset
// from where the file's last turn ended. Expired files go before the others. The other orders pick
// one run at a time, from any file.
#pragma once

#include <algorithm>

#include "scheduler/cache/file.h"
#include "scheduler/random.h"
#include "scheduler/settings/settings.h"

namespace orderfs::scheduler {

class Flusher {
 public:
  struct Pick {
    File* file;
    Range within;  // its first page is dirty, and not being written
    bool expired;
  };

  void configure(WriteOrder order, FlusherKind kind, std::uint64_t seed);
  // It applies from the next turn on.
  void set_chunk(Bytes chunk) { chunk_ = page_ceil(chunk); }

  // Call it after every change to the file's dirty set.
  void update(Time now, File& file);
  void forget(File& file);
  // What is dirty up to `age`, in files first dirtied by `cutoff`, is now owed.
  void expire(Time cutoff, std::uint64_t age);

  std::optional<Pick> next(bool over_threshold);
  void wrote(Time now, File& file, Range range);
  // A write has completed, so pages that had to be skipped may be free.
  void wake() { stalled_ = false; }

  bool has_unexpired() const { return !waiting_.empty(); }
  // When the first of those was dirtied, or kNever.
  Time oldest_unexpired() const;
  bool may_have_work(bool over_threshold) const {
    return !stalled_ && (budget_ > 0 || !expired_.empty() || (over_threshold && has_unexpired()));
  }

 private:
  Tree<File, ByTurn>& set_of(const File& file) {
    return file.flusher.owed != 0 ? expired_ : waiting_;
  }
  void enlist(File& file);
  void requeue(File& file);
  void renew(Time now, File& file);
  File* choose_file(bool over_threshold);
  Range choose_pages(File& file);

  WriteOrder order_ = WriteOrder::by_offset;
  FlusherKind kind_ = FlusherKind::current;
  Bytes chunk_ = 0;
  std::uint64_t seed_ = 0;
  Random random_{0};

  Tree<File, ByTurn> waiting_;
  Tree<File, ByTurn> expired_;
  std::uint64_t turns_ = 0;
  File* current_ = nullptr;  // in Linux's order, whose turn it is
  Bytes budget_ = 0;         // left of the chunk
  bool background_ = false;  // the chunk began over the threshold
  bool moved_ = false;       // the cursor, in this turn
  bool stalled_ = false;
};

// How much of one file the flusher writes in a turn. Since 3.1 Linux takes half a second of the
// device's measured bandwidth (writeback_chunk_size in fs/fs-writeback.c).
//
// The bandwidth is a running mean of what the page cache has written. Linux's periods for it are
// given here as multiples of that half second. It slows with the device, because a chunk is what
// pays for the seek to its file, and a smaller one would make a shrunken machine seek too often.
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
