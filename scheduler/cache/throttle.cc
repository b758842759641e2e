#include "scheduler/cache/throttle.h"

#include <cmath>

#include "scheduler/ranges.h"

namespace orderfs::scheduler {

void Throttle::configure(const Settings& settings) {
  limit_ = settings.cache.limit();
  const bool gradual = settings.cache.throttle == ThrottleMode::gradual;
  free_run_ = gradual ? (settings.cache.background() + limit_) / 2 : limit_;
  longest_pause_ = settings.device.timer(std::chrono::milliseconds(200));
}

Bytes Throttle::add_to_batch(ProcessId writer, Bytes dirtied, Bytes unwritten) {
  const auto found = batches_.try_emplace(writer, Batch{.began = dirtied_}).first;
  const Bytes size = found->second.size += dirtied;
  dirtied_ += dirtied;
  const bool full = size >= 128 * kKiB || dirtied_ - found->second.began >= unwritten / 8;
  if (!full && unwritten <= limit_) return 0;
  batches_.erase(found);
  return size;
}

bool Throttle::admit(Time now, Pause& pause, ProcessId writer, Bytes dirtied, Bytes unwritten) {
  if (dirtied == 0) {
    // A direct write has left nothing dirty. It waits only so that it cannot starve other writers.
    if (unwritten <= limit_ || parked_.empty()) return true;
  } else {
    if (runs_free(unwritten)) return true;
    const Bytes batch = add_to_batch(writer, dirtied, unwritten);
    if (batch == 0) return true;
    // The device cleans in lumps, so writers may save up a little, and owe a little.
    const Bytes slack = (limit_ - free_run_) / 2;
    const double excess =
        slack == 0 ? 1
                   : static_cast<double>(unwritten - free_run_) / static_cast<double>(slack) - 1;
    const double pace = std::max(0.25, 1 - std::pow(excess, 3));
    promised_ = std::clamp(promised_, cleaned_ - std::min(cleaned_, slack), cleaned_ + slack);
    promised_ += static_cast<Bytes>(static_cast<double>(batch) / pace);
    if (unwritten <= limit_ && promised_ <= cleaned_) return true;
    pause.due_cleaned = promised_;
  }
  pause.end = now + longest_pause_;
  last_pause_ = now;
  parked_.push_back(pause);
  return false;
}

Job* Throttle::release(Time now, Bytes unwritten) {
  if (runs_free(unwritten) && !batches_.empty()) batches_.clear();
  if (parked_.empty() || unwritten > limit_) return nullptr;
  const Pause& first = parked_.front();
  const bool free = unwritten <= free_run_ || first.due_cleaned <= cleaned_ || first.end <= now;
  if (!free) return nullptr;
  last_pause_ = now;
  return pop_front(parked_).writer;
}

Time Throttle::next_event(Bytes unwritten) const {
  if (parked_.empty() || unwritten > limit_) return kNever;
  return parked_.front().end;
}

}  // namespace orderfs::scheduler
