#include "scheduler/kernel/writeback.h"

#include <algorithm>
#include <cassert>

namespace orderfs::scheduler {

void FlusherJob::run() {
  asleep_ = queue_picks();
  has_turn = false;
}

// True when there is nothing more to pick, and false when the job is parked.
bool FlusherJob::queue_picks() {
  Flusher& flusher = filesystem_.flusher();
  while (const auto pick = flusher.next(shared_.over_background())) {
    const Cause pressure = shared_.throttle.holds_writers() ? Cause::throttle : Cause::background;
    const Writer writer{.cause = pick->expired ? Cause::expiry : pressure, .age = shared_.sequence};
    const auto queued = filesystem_.queue_write(*this, *pick->file, pick->within, writer);
    if (!queued) return false;
    flusher.wrote(shared_.now, *pick->file, *queued);
    // Only a merge can enter a full queue, so without merging there is no point in picking more.
    const Volume& volume = filesystem_.volume();
    if (!volume.merges_at_all() && !volume.has_room(RequestKind::write)) {
      filesystem_.wait_for_room(*this);
      return false;
    }
  }
  return true;
}

Writeback::Writeback(Shared& shared, MountTable& mounts)
    : shared_(shared), mounts_(mounts), random_(shared.settings.seed) {
  flushers_.reserve(mounts.all().size());
  for (Filesystem& filesystem : mounts.all()) flushers_.emplace_back(shared, filesystem);
}

std::vector<FileRange> Writeback::plan(std::span<File* const> files, Range pages,
                                       WriteOrder order) {
  std::vector<std::pair<std::uint64_t, FileRange>> ranked;
  for (const File* file : files) {
    if (file->dirty.empty()) continue;
    if (order == WriteOrder::by_offset) {
      ranked.push_back(
          {file->dirty.oldest().age, {file->id, overlap(pages, file->dirty.bounds())}});
      continue;
    }
    const auto& runs = file->dirty.runs();
    for (auto run = first_past(runs, pages.offset);
         run != runs.end() && run->range.offset < pages.end(); ++run) {
      const std::uint64_t rank = order == WriteOrder::by_arrival ? run->age : random_.next();
      ranked.push_back({rank, {file->id, overlap(pages, run->range)}});
    }
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  std::vector<FileRange> parts;
  parts.reserve(ranked.size());
  for (auto entry = ranked.rbegin(); entry != ranked.rend(); ++entry)
    parts.push_back(entry->second);
  return parts;
}

void Writeback::land(FileId id) {
  PageCache& cache = shared_.cache;
  std::vector<File*> files;
  if (id == 0) {
    files = cache.files([](File& file) { return !file.durable(); });
  } else if (File* file = cache.find(id)) {
    files.push_back(file);
  }
  const auto parts = plan(files, kAllPages, shared_.settings.write_order());
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    File& file = *cache.find(part->file);
    while (const DirtyRun* run = first_within(file.dirty.runs(), part->range)) {
      mounts_.of(file).force_write(file, between(run->range.offset, part->range.end()));
    }
  }
  cache.make_durable(files);
  assert(std::ranges::all_of(files, &File::durable));
}

void Writeback::abandon() {
  for (FlusherJob& flusher : flushers_) flusher.abandon();
}

}  // namespace orderfs::scheduler
