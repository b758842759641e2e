#include "stats/explain/slices.h"

#include <algorithm>
#include <numeric>

namespace orderfs::stats::explain {
namespace {

constexpr std::size_t kMostSlices = 3000;
constexpr std::size_t kNamedWork = 8;  // in a slice

// Keeps the processes of the largest parts. A millisecond at the device weighs as 100 kB do.
std::vector<Work> with_few_processes(std::vector<Work> all) {
  std::ranges::sort(all, std::greater(), [](const Work& work) {
    return std::pair(work.busy.count() / 10 + work.written, work.key());
  });
  std::vector<Work> kept;
  for (const Work& work : all) add_work(kept, work, kNamedWork);
  kept.shrink_to_fit();
  return kept;
}

void merge_slices(Slice& slice, const Slice& next) {
  slice.to = next.to;
  for (const WaitKind kind : kWaitKinds) slice.waits[kind] += next.waits[kind];
  slice.has_clients |= next.has_clients;
  slice.delayed_by_fault |= next.delayed_by_fault;
  for (const Work& work : next.work) add_work(slice.work, work, SIZE_MAX);
  slice.work = with_few_processes(std::move(slice.work));
  slice.checkpoint = next.checkpoint;
}

}  // namespace

void Waits::add(const Wait& wait) {
  ++count;
  add_time(total, wait.length());
  if (wait.delay() > worst.delay()) worst = wait;
  for (std::size_t i = 0; i < at_least.size() && wait.length() >= kShortestStall * (1 << i); ++i)
    ++at_least[i];
}

void Waits::operator+=(const Waits& more) {
  count += more.count;
  add_time(total, more.total);
  if (more.worst.delay() > worst.delay()) worst = more.worst;
  for (std::size_t i = 0; i < at_least.size(); ++i) at_least[i] += more.at_least[i];
}

void add_work(std::vector<Work>& list, Work work, std::size_t most) {
  auto found = std::ranges::find(list, work.key(), &Work::key);
  if (found == list.end() && list.size() >= most) {
    work.process = 0;
    found = std::ranges::find(list, work.key(), &Work::key);
  }
  if (found == list.end()) return list.push_back(work);
  *found += work;
}

Slices::Slices() {
  slices_.emplace_back().to = Time(kSliceWidth);
  latest().settings = std::make_shared<RecordedSettings>();
}

void Slices::reach(Time time) {
  if (time < latest().to) return;
  close();
  Slice next{.checkpoint = latest().checkpoint, .settings = latest().settings};
  next.from = time - time.time_since_epoch() % kSliceWidth;
  next.to = next.from + kSliceWidth;
  if (slices_.size() == kMostSlices) compact();
  slices_.push_back(std::move(next));
}

void Slices::add(const Wait& wait, Time time) {
  Slice* slice = &latest();
  if (time < slice->from) slice = &*(std::ranges::upper_bound(slices_, time, {}, &Slice::from) - 1);
  slice->waits[wait.kind].add(wait);
}

// A key that loses its place gets a second entry, and close() joins the two.
void Slices::add(const Work& work) {
  std::vector<Work>& open = latest().work;
  std::uint16_t& place = places_[work.key() * 0x9E3779B97F4A7C15 >> 52];
  if (place < open.size() && open[place].key() == work.key()) {
    open[place] += work;
    return;
  }
  if (open.size() >= places_.size()) close();
  place = open.size();
  open.push_back(work);
}

void Slices::close() { latest().work = with_few_processes(std::move(latest().work)); }

std::span<const Slice> Slices::during(TimeRange range) const {
  const auto first = std::ranges::upper_bound(slices_, range.from, {}, &Slice::to);
  return {first, std::ranges::lower_bound(first, slices_.end(), range.to, {}, &Slice::from)};
}

// Of all the pairs of neighbours, it merges the half that is nearest to the shortest waits.
void Slices::compact() {
  std::vector<Duration> nearby(kMostSlices / 2);  // the longest wait, by pair
  for (const Slice& slice : slices_) {
    for (const Waits& waits : slice.waits) {
      const Wait& wait = waits.worst;
      const Duration margin = wait.delay() >= kShortestStall ? kLeadUp : Duration();
      for (const Slice& near : during({wait.from - margin, wait.to})) {
        Duration& longest = nearby[(&near - slices_.data()) / 2];
        longest = std::max(longest, wait.delay());
      }
    }
  }
  std::vector<std::size_t> pairs(nearby.size());
  std::iota(pairs.begin(), pairs.end(), 0);
  std::ranges::stable_sort(pairs, {}, [&](std::size_t pair) { return nearby[pair]; });
  pairs.resize(pairs.size() / 2);
  for (const std::size_t pair : pairs) {
    merge_slices(slices_[2 * pair], slices_[2 * pair + 1]);
    slices_[2 * pair + 1].settings.reset();
  }
  std::erase_if(slices_, [](const Slice& slice) { return !slice.settings; });
}

}  // namespace orderfs::stats::explain
