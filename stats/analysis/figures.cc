#include "stats/analysis/figures.h"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace orderfs::stats {

std::uint64_t Order::runs() const {
  return std::accumulate(runs_by_length.begin(), runs_by_length.end(), std::uint64_t{0});
}

Order& Order::operator+=(const Order& other) {
  assert(other.adjacent <= other.ascending && other.ascending <= other.compared);
  assert(*std::max_element(other.runs_by_length.begin(), other.runs_by_length.end()) <=
         other.count);  // no class has wrapped around
  count += other.count;
  bytes += other.bytes;
  compared += other.compared;
  ascending += other.ascending;
  adjacent += other.adjacent;
  distance += other.distance;
  for (std::size_t i = 0; i < kRunClasses; ++i) runs_by_length[i] += other.runs_by_length[i];
  longest_run = std::max(longest_run, other.longest_run);
  return *this;
}

const Activity& Activities::operator[](Actor actor) const {
  static constexpr Activity kIdle;
  const auto found = active_.find(actor);
  return found == active_.end() ? kIdle : found->second;
}

Latency Latency::of(const Histogram& durations) {
  return {durations.count(),       durations.total(),       durations.permille(500),
          durations.permille(900), durations.permille(990), durations.permille(999),
          durations.max()};
}

}  // namespace orderfs::stats
