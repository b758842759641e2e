#include "scheduler/cache/flusher.h"

namespace orderfs::scheduler {
namespace {

// After so many pages in a row that are still being written, wait for a completion.
constexpr int kMostSkips = 32;

}  // namespace

void Flusher::configure(WriteOrder order, FlusherKind kind, std::uint64_t seed) {
  kind_ = kind;
  if (std::exchange(seed_, seed) != seed) random_ = Random(~seed);
  if (std::exchange(order_, order) == order) return;

  std::vector<File*> files;
  for (auto* set : {&expired_, &waiting_}) {
    for (File& file : *set) files.push_back(&file);
    set->clear();
  }
  for (File* file : files) enlist(*file);
  current_ = nullptr;
  budget_ = 0;
  stalled_ = false;
}

void Flusher::update(Time now, File& file) {
  if (file.dirty.empty()) {
    forget(file);
  } else if (!file.flusher.listed) {
    file.flusher = {.dirtied = now, .listed = true};
    enlist(file);
  } else if (file.flusher.owed != 0 && file.dirty.oldest().age > file.flusher.owed) {
    renew(now, file);
    if (&file == current_ && !background_) {
      current_ = nullptr;
      budget_ = 0;
    }
  } else if (order_ == WriteOrder::by_arrival && file.flusher.turn != file.dirty.oldest().age) {
    requeue(file);
  }
}

void Flusher::forget(File& file) {
  if (!std::exchange(file.flusher.listed, false)) return;
  unlink(set_of(file), file);
  if (&file == current_ || (waiting_.empty() && expired_.empty())) {
    current_ = nullptr;
    budget_ = 0;
  }
}

void Flusher::expire(Time cutoff, std::uint64_t age) {
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    File& file = *next++;
    if (file.flusher.dirtied > cutoff) continue;
    unlink(waiting_, file);
    file.flusher.owed = age;
    expired_.insert(file);
  }
}

Time Flusher::oldest_unexpired() const {
  Time oldest = kNever;
  for (const File& file : waiting_) oldest = std::min(oldest, file.flusher.dirtied);
  return oldest;
}

std::optional<Flusher::Pick> Flusher::next(bool over_threshold) {
  for (int skips = 0; !stalled_;) {
    File* file = choose_file(over_threshold);
    if (file == nullptr) break;
    const Range pages = choose_pages(*file);
    if (pages.length == 0) continue;
    const Segment* busy = first_within(file->writes, {pages.offset, kPageSize});
    if (busy == nullptr) return Pick{file, pages, file->flusher.owed != 0};

    file->flusher.cursor = busy->range.end();
    moved_ = true;
    if (order_ == WriteOrder::at_random) requeue(*file);
    stalled_ = order_ == WriteOrder::by_arrival || ++skips == kMostSkips;
  }
  return std::nullopt;
}

void Flusher::wrote(Time now, File& file, Range range) {
  budget_ -= std::min(budget_, range.length);
  file.flusher.cursor = range.end();
  moved_ = true;
  const bool turn_over = order_ == WriteOrder::at_random || budget_ == 0;
  if (turn_over && file.flusher.listed) {
    const bool redirties = kind_ == FlusherKind::pdflush && background_ && budget_ == 0;
    redirties ? renew(now, file) : requeue(file);
  }
  if (budget_ == 0) current_ = nullptr;
}

void Flusher::enlist(File& file) {
  file.flusher.turn = order_ == WriteOrder::by_arrival ? file.dirty.oldest().age : ++turns_;
  set_of(file).insert(file);
}

void Flusher::requeue(File& file) {
  unlink(set_of(file), file);
  enlist(file);
}

// The file counts as dirtied now.
void Flusher::renew(Time now, File& file) {
  unlink(set_of(file), file);
  file.flusher.owed = 0;
  file.flusher.dirtied = now;
  enlist(file);
}

File* Flusher::choose_file(bool over_threshold) {
  if (current_ != nullptr) return current_;
  if (budget_ == 0) background_ = over_threshold;
  File* file = expired_.empty() ? nullptr : &*expired_.begin();
  if (background_ && !waiting_.empty()) {
    File& other = *waiting_.begin();
    const bool older = file != nullptr && order_ == WriteOrder::by_arrival &&
                       other.flusher.turn < file->flusher.turn;
    if (file == nullptr || older) file = &other;
  }
  if (file == nullptr) {
    budget_ = 0;
    return nullptr;
  }
  if (budget_ == 0) budget_ = chunk_;
  if (order_ == WriteOrder::by_offset) {
    current_ = file;
    moved_ = false;
  }
  return file;
}

// Empty when the file's pass is over.
Range Flusher::choose_pages(File& file) {
  if (order_ == WriteOrder::by_arrival) return file.dirty.oldest().range;
  if (order_ == WriteOrder::at_random) {
    // Now and then the oldest, or a run behind a small gap could wait for ever.
    if (random_.below(16) == 0) return file.dirty.oldest().range;
    const Range bounds = file.dirty.bounds();
    return first_past(file.dirty.runs(), bounds.offset + random_.below(bounds.length))->range;
  }

  // A pass has a fixed end, so that a writer who keeps ahead of it cannot starve earlier pages.
  const Range rest = between(file.flusher.cursor, file.flusher.pass_end);
  if (const DirtyRun* run = first_within(file.dirty.runs(), rest)) {
    const Bytes start = std::max(rest.offset, run->range.offset);
    return {start, std::min(budget_, rest.end() - start)};
  }
  file.flusher.cursor = 0;
  file.flusher.pass_end = file.dirty.bounds().end();
  if (moved_) {
    requeue(file);
    current_ = nullptr;
    budget_ = 0;
  }
  return {};
}

}  // namespace orderfs::scheduler
