// Chooses what one device's flusher thread writes next.
//
// In Linux's order, files take turns, oldest-dirtied first. A turn is a chunk, by ascending offset
// from where the file's last turn ended. Expired files go before the others. The other orders pick
// one run at a time, from any file.
#pragma once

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

}  // namespace orderfs::scheduler
