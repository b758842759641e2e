// The steps that calls and journal commits are made of. A step that has to remember how far it got
// is a class, which lives from the step's start to its end. proceed() returns true when the step is
// done, and false when it has parked the job.
#pragma once

#include "scheduler/kernel/writeback.h"

namespace orderfs::scheduler {

// A task takes its steps in this order.
enum Step : std::uint16_t {
  kLock = 1 << 0,           // take the file's lock, and hold it to the task's end
  kUnlock = 1 << 1,         // give it up at once, as a write does
  kAwaitOlder = 1 << 2,     // wait for the writes of the range that are under way
  kWriteBack = 1 << 3,      // queue the range's dirty pages
  kAwaitWrites = 1 << 4,    // wait for the writes of the range that are under way by then
  kRead = 1 << 5,           // queue reads of what is missing of the range
  kReadAhead = 1 << 6,      // the same for `ahead`
  kAwaitReads = 1 << 7,     // wait for the reads of the range, whoever queued them
  kAwaitCommit = 1 << 8,    // wait until the journal holds the file's metadata
  kJournalBlocks = 1 << 9,  // write the metadata that a commit takes
  kFlushBefore = 1 << 10,   // make those blocks stable, and the data that they describe
  kCommitRecord = 1 << 11,  // write the block that ends a commit
  kFlush = 1 << 12,         // empty the volatile caches
  kThrottle = 1 << 13,      // keep to the dirty limit
};

// What a task has to do.
struct Work {
  unsigned steps = 0;
  Cause cause = Cause::none;
  Range range;  // page-aligned
  Range ahead;
  bool data_only = false;  // as fdatasync
  bool fua = false;        // where the device can, the writes go past its cache and need no flush
  bool allocating_only = false;  // it waits only for the writes that give a file new blocks

  ProcessId process = 0;
  FileId file = 0;                     // 0: every file of `device`
  std::optional<std::uint8_t> device;  // nothing: every device
  std::uint64_t age = 0;               // it covers the writes up to this sequence number

  bool covers(const File& candidate) const { return !device || *device == candidate.device; }
};

// Waits, one after another, for the reads or writes that were under way when the step began.
class AwaitSegments {
 public:
  AwaitSegments(const Work& work, RequestKind kind, const PageCache& cache)
      : kind_(kind), newest_(cache.last_segment()), rest_(work.range) {}
  bool proceed(Job& job, const Work& work, PageCache& cache);

 private:
  Segment* next(const Work& work, PageCache& cache);

  RequestKind kind_;
  SegmentId newest_;
  Range rest_;
};

// Queues the pages that were dirty when the task began.
class QueueDirtyPages {
 public:
  QueueDirtyPages(const Work& work, Shared& shared, Writeback& writeback);
  bool proceed(Job& job, const Work& work, PageCache& cache, MountTable& mounts);
  // How much it has sent past a volatile cache.
  Bytes forced() const { return forced_; }

 private:
  Bytes forced_ = 0;
  FileRange rest_;
  std::vector<FileRange> plan_;  // what follows `rest_`, last first
};

// Knows which changes of metadata a sync needs the journal to hold.
class AwaitCommit {
 public:
  AwaitCommit(const Work& work, Shared& shared);
  bool satisfied_by(const Journal& journal) const { return journal.has_committed(needed_); }

 private:
  std::uint64_t needed_;
};

}  // namespace orderfs::scheduler
