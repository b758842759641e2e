#include "scheduler/kernel/steps.h"

namespace orderfs::scheduler {

bool AwaitSegments::proceed(Job& job, const Work& work, PageCache& cache) {
  Segment* segment = next(work, cache);
  if (segment != nullptr) job.park(segment->waiters, Stage::device);
  return segment == nullptr;
}

Segment* AwaitSegments::next(const Work& work, PageCache& cache) {
  if (work.file == 0) {
    for (Segment& segment : cache.pending_writes()) {
      if (segment.id > newest_) break;
      if (work.covers(*segment.file) && (segment.allocates || !work.allocating_only))
        return &segment;
    }
  } else if (File* file = cache.find(work.file)) {
    auto& segments = kind_ == RequestKind::read ? file->reads : file->writes;
    while (Segment* segment = first_within(segments, rest_)) {
      if (segment->id <= newest_) return segment;
      rest_ = between(segment->range.end(), rest_.end());
    }
  }
  return nullptr;
}

QueueDirtyPages::QueueDirtyPages(const Work& work, Shared& shared, Writeback& writeback) {
  WriteOrder order = shared.settings.write_order();
  if (order == WriteOrder::by_offset && work.cause == Cause::journal &&
      shared.settings.cache.journal_order == JournalOrder::arrival) {
    order = WriteOrder::by_arrival;
  }
  if (work.file == 0) {
    const auto wanted = [&](const File& file) { return !file.dirty.empty() && work.covers(file); };
    plan_ = writeback.plan(shared.cache.files(wanted), work.range, order);
  } else if (File* file = shared.cache.find(work.file)) {
    if (order == WriteOrder::by_offset || work.cause == Cause::direct) {
      rest_ = {work.file, overlap(work.range, file->dirty.bounds())};
    } else {
      plan_ = writeback.plan({&file, 1}, work.range, order);
    }
  }
}

bool QueueDirtyPages::proceed(Job& job, const Work& work, PageCache& cache, MountTable& mounts) {
  const Writer writer{work.cause, work.process, work.age, (work.steps & kAwaitWrites) != 0,
                      work.fua};
  for (Range& pages = rest_.range;;) {
    File* file = pages.length == 0 ? nullptr : cache.find(rest_.file);
    const DirtyRun* run = file == nullptr ? nullptr : first_within(file->dirty.runs(), pages);
    if (run == nullptr) {
      if (plan_.empty()) return true;
      rest_ = plan_.back();
      plan_.pop_back();
      continue;
    }
    pages = between(std::max(pages.offset, run->range.offset), pages.end());
    Bytes reached = run->range.end();
    if (run->age > work.age) {
      // It was dirtied after the task began, so it is skipped.
    } else if (Segment* busy = first_within(file->writes, {pages.offset, kPageSize})) {
      // An older version is being written. As with Linux's WB_SYNC_ALL, a task that waits for its
      // writes waits for that one too, and any other skips the page.
      if (writer.waits) {
        job.park(busy->waiters, Stage::device);
        return false;
      }
      reached = busy->range.end();
    } else {
      Filesystem& filesystem = mounts.of(*file);
      const auto queued = filesystem.queue_write(job, *file, pages, writer);
      if (!queued) return false;
      if (work.fua && filesystem.volume().takes_fua()) forced_ += queued->length;
      reached = queued->end();
    }
    pages = between(reached, pages.end());
  }
}

AwaitCommit::AwaitCommit(const Work& work, Shared& shared) : needed_(work.age) {
  // ext4 allocates blocks as they are written back, which is after the call began.
  if (shared.settings.cache.journal == JournalMode::ext4) needed_ = shared.sequence;
  if (const File* file = shared.cache.find(work.file)) {
    const bool data_only = work.data_only && shared.settings.cache.datasync;
    needed_ = std::min(needed_, data_only ? file->resized : file->changed);
  }
}

}  // namespace orderfs::scheduler
