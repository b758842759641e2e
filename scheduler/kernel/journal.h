// The state of one filesystem's journal. Changes of metadata are named by their sequence numbers.
// One commit runs at a time, and it takes every change made before it began.
#pragma once

#include <cassert>

#include "scheduler/block/layout.h"
#include "scheduler/common/job.h"

namespace orderfs::scheduler {

class Journal {
 public:
  // A commit writes a descriptor and two blocks of metadata. Only when they are stable does it
  // write the one block that makes them count (fs/jbd2/commit.c).
  enum class Part : std::uint8_t { blocks, record };

  void note_change(std::uint64_t sequence) { changed_ = sequence; }
  // Whether every change up to `sequence` is committed.
  bool has_committed(std::uint64_t sequence) const {
    return committed_ >= std::min(sequence, changed_);
  }

  bool can_commit() const { return committing_ == committed_ && changed_ > committed_; }
  void begin_commit() {
    assert(can_commit());
    committing_ = changed_;
  }
  // Where on the device that part of the commit goes.
  Range place(Part part) {
    const Range range{head_, (part == Part::blocks ? 3 : 1) * kPageSize};
    head_ = range.end() % kJournalSize;
    return range;
  }
  void wait_for_commit(Job& job) { job.park(waiters_, Stage::journal); }
  void end_commit(JobList& ready) {
    assert(committing_ > committed_);
    committed_ = committing_;
    ready.splice(ready.end(), waiters_);
  }

  // Counts every change as committed, and forgets the jobs that wait.
  void abandon() {
    waiters_.clear();
    committed_ = committing_ = changed_;
  }

 private:
  // committed_ <= committing_ <= changed_
  std::uint64_t changed_ = 0;
  std::uint64_t committing_ = 0;
  std::uint64_t committed_ = 0;
  Bytes head_ = 0;
  JobList waiters_;
};

}  // namespace orderfs::scheduler
