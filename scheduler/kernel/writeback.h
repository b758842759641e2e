// Gets dirty pages out of the page cache: in the background, by a flusher job for each device, and
// on demand, by a plan that puts them in a given order.
#pragma once

#include "scheduler/kernel/mount_table.h"
#include "scheduler/random.h"

namespace orderfs::scheduler {

struct FileRange {
  FileId file = 0;
  Range range;
};

// Queues what a filesystem's Flusher picks, and sleeps when it picks nothing.
class FlusherJob final : public Job {
 public:
  FlusherJob(Shared& shared, Filesystem& filesystem)
      : Job(shared.now), shared_(shared), filesystem_(filesystem) {}

  void run() override;
  void wake_if_needed() {
    if (asleep_ && filesystem_.flusher().may_have_work(shared_.over_background())) run();
  }
  // The list that it was parked in has been cleared.
  void abandon() { asleep_ = true; }

 private:
  bool queue_picks();

  Shared& shared_;
  Filesystem& filesystem_;
  bool asleep_ = true;
};

class Writeback {
 public:
  Writeback(Shared& shared, MountTable& mounts);

  void reseed(std::uint64_t seed) { random_ = Random(seed); }
  void wake_flusher(const Filesystem& filesystem) {
    flushers_[filesystem.device()].wake_if_needed();
  }
  // The dirty parts of `pages` in these files. What is to be written first comes last.
  std::vector<FileRange> plan(std::span<File* const> files, Range pages, WriteOrder order);
  // As Machine::land.
  void land(FileId id);
  void abandon();

 private:
  Shared& shared_;
  MountTable& mounts_;
  Random random_;
  std::vector<FlusherJob> flushers_;  // by device
};

}  // namespace orderfs::scheduler
