// A trace as slices of 100 ms, in bounded memory. A time without events has none. When there are
// too many, neighbours that are far from any long wait become one, so stalls keep their detail.
#pragma once

#include <span>
#include <unordered_map>

#include "stats/explain/slice.h"

namespace orderfs::stats::explain {

// How long before a stall its cause is looked for.
inline constexpr Duration kLeadUp = std::chrono::seconds(2);

// Adds `work` to the entry with its key. Once there are `most`, a new process counts as process 0.
void add_work(std::vector<Work>& list, Work work, std::size_t most);

class Slices {
 public:
  Slices();

  // Makes the slice of `time` the latest, unless a later one is. It inherits what lasts.
  void reach(Time time);
  Slice& latest() { return slices_.back(); }
  void add(const Work& work) {
    open_work_.try_emplace(work.key(), Work{work.task, work.device, work.process}).first->second +=
        work;
  }
  // To the slice of `time`, or the last one before it.
  void add(const Wait& wait, Time time);
  // Before anything is read.
  void close();

  const std::vector<Slice>& all() const { return slices_; }
  std::span<const Slice> during(TimeRange range) const;

 private:
  void compact();

  std::vector<Slice> slices_;
  std::unordered_map<std::uint64_t, Work> open_work_;  // of the latest
};

}  // namespace orderfs::stats::explain
