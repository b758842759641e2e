#include "scheduler/kernel/tasks.h"

#include <algorithm>
#include <limits>

namespace orderfs::scheduler {

void Tasks::start_call(const Call& call, const Work& work) {
  Task& task = pool_.make(*this, work);
  task.ticket = call.ticket;
  task.work.process = call.process;
  task.work.file = call.file;
  calls_.push_back(task);
  run(task);
}

void Tasks::start_commit(Filesystem& filesystem) {
  Journal& journal = filesystem.journal();
  if (!journal.can_commit()) return;
  journal.begin_commit();
  unsigned steps = kJournalBlocks | kFlushBefore | kCommitRecord | kFlush;
  const JournalMode mode = shared_.settings.cache.journal;
  if (mode == JournalMode::ordered) steps |= kWriteBack | kAwaitWrites;
  if (mode == JournalMode::ext4) steps |= kAwaitWrites;
  Task& task = pool_.make(*this, Work{.steps = steps,
                                      .cause = Cause::journal,
                                      .range = kAllPages,
                                      .allocating_only = mode == JournalMode::ext4,
                                      .device = filesystem.device()});
  task.commits = &journal;
  shared_.ready.push_back(task);
}

void Tasks::abandon() {
  locks_.abandon();
  while (!calls_.empty()) {
    Task& task = calls_.front();
    task.has_lock = false;
    task.waits.charge(task.stage == Stage::none ? Stage::device : task.stage, shared_.now);
    finish(task);
  }
  pool_.clear();
}

void Tasks::run(Task& task) {
  task.waits.charge(task.stage, shared_.now);
  unsigned& steps = task.work.steps;
  while (steps != 0 && task.outstanding == 0) {
    const auto step = static_cast<Step>(steps & -steps);
    const bool done = take_step(task, step);
    task.has_turn = false;
    if (!done) return;
    steps &= ~step;
    task.state = std::monostate();
  }
  if (task.outstanding == 0) finish(task);
}

bool Tasks::take_step(Task& task, Step step) {
  const Work& work = task.work;
  switch (step) {
    case kLock:
      return std::exchange(task.has_lock, true) || locks_.take(work.file, task);
    case kUnlock:
      unlock(task);
      break;
    case kAwaitOlder:
    case kAwaitWrites:
      return await_segments(task, RequestKind::write);
    case kWriteBack:
      return write_back(task);
    case kRead:
      return queue_reads(task, work.range, work.cause);
    case kReadAhead:
      return queue_reads(task, work.ahead, Cause::readahead);
    case kAwaitReads:
      return await_segments(task, RequestKind::read);
    case kAwaitCommit:
      return await_commit(task);
    case kJournalBlocks:
      task.writes_to_flush = std::numeric_limits<std::uint64_t>::max();
      return std::ranges::all_of(filesystems_of(work), [&](Filesystem& filesystem) {
        return filesystem.queue_journal_write(task, Journal::Part::blocks);
      });
    case kCommitRecord:
      return std::ranges::all_of(filesystems_of(work), [&](Filesystem& filesystem) {
        // Without FUA, the record itself needs a flush.
        task.writes_to_flush =
            filesystem.volume().takes_fua() ? 0 : std::numeric_limits<std::uint64_t>::max();
        return filesystem.queue_journal_write(task, Journal::Part::record);
      });
    case kFlushBefore:
    case kFlush:
      return std::ranges::all_of(filesystems_of(work), [&](Filesystem& filesystem) {
        return filesystem.queue_flush(task, task.writes_to_flush, work.cause, work.process);
      });
    case kThrottle:
      return throttle(task);
  }
  return true;
}

bool Tasks::write_back(Task& task) {
  Work& work = task.work;
  QueueDirtyPages& pages = task.step<QueueDirtyPages>(work, shared_, writeback_);
  if (!pages.proceed(task, work, shared_.cache, mounts_)) return false;
  if (work.fua && pages.forced() == work.range.length) work.steps &= ~kFlush;
  return true;
}

bool Tasks::await_segments(Task& task, RequestKind kind) {
  task.writes_to_flush = shared_.requests.writes_completed();
  return task.step<AwaitSegments>(task.work, kind, shared_.cache)
      .proceed(task, task.work, shared_.cache);
}

bool Tasks::queue_reads(Task& task, Range pages, Cause cause) {
  File* file = shared_.cache.find(task.work.file);
  return file == nullptr ||
         mounts_.of(*file).queue_reads(task, *file, pages, cause, task.work.process);
}

bool Tasks::await_commit(Task& task) {
  if (!shared_.settings.journaled()) return true;
  const AwaitCommit& commit = task.step<AwaitCommit>(task.work, shared_);
  for (Filesystem& filesystem : filesystems_of(task.work)) {
    if (commit.satisfied_by(filesystem.journal())) continue;
    start_commit(filesystem);
    filesystem.journal().wait_for_commit(task);
    return false;
  }
  return true;
}

bool Tasks::throttle(Task& task) {
  task.stage = Stage::throttle;
  if (std::holds_alternative<Throttle::Pause>(task.state)) return true;  // the pause is over
  const Bytes dirtied = task.work.cause == Cause::direct ? 0 : task.work.range.length;
  return shared_.throttle.admit(shared_.now, task.step<Throttle::Pause>(task), task.work.process,
                                dirtied, shared_.cache.unwritten_bytes());
}

void Tasks::unlock(Task& task) {
  if (std::exchange(task.has_lock, false)) locks_.give_up(task.work.file, shared_.ready);
}

void Tasks::finish(Task& task) {
  unlock(task);
  if (task.commits != nullptr) {
    task.commits->end_commit(shared_.ready);
  } else {
    unlink(calls_, task);
    shared_.listener.on_done(task.ticket, shared_.now, task.waits.longest());
  }
  pool_.recycle(task);
}

// None if the work's file or its device is gone.
std::span<Filesystem> Tasks::filesystems_of(const Work& work) {
  std::optional<std::uint8_t> device = work.device;
  if (work.file != 0) {
    const File* file = shared_.cache.find(work.file);
    if (file == nullptr) return {};
    device = file->device;
  }
  const std::span<Filesystem> mounted = mounts_.mounted();
  if (!device) return mounted;
  return *device < mounted.size() ? mounted.subspan(*device, 1) : std::span<Filesystem>();
}

}  // namespace orderfs::scheduler
