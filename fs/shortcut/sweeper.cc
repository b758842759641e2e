#include "fs/shortcut/sweeper.h"

#include <sys/prctl.h>

#include <algorithm>
#include <future>

namespace orderfs::fs {
namespace {

constexpr Duration kShortestSweep = std::chrono::milliseconds(1);
constexpr Duration kLongestSweep = std::chrono::milliseconds(250);
constexpr Duration kCheckPeriod = std::chrono::seconds(1);
constexpr unsigned kEarlyChecks = 7;  // as many as Processes makes after a thread's first call

}  // namespace

std::jthread Sweeper::start() {
  std::promise<void> tied;
  const std::future<void> up = tied.get_future();
  std::jthread thread([this, tied = std::move(tied)](const std::stop_token& stop) mutable {
    ::prctl(PR_SET_NAME, "orderfs-rings");
    board_.tie_to_this_thread();
    tied.set_value();
    run(stop);
  });
  up.wait();
  return thread;
}

void Sweeper::wake() {
  const Lock lock(mutex_);
  wanted_ = true;
  woken_.notify_one();
}

// The period adapts, so that the busiest ring is a quarter to a half full at each sweep.
void Sweeper::run(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { wake(); });
  Duration period = kShortestSweep;
  for (std::optional<std::uint32_t> most; !stop.stop_requested(); most = sweep()) {
    if (most > ORDERFS_RING_EVENTS / 2U) {
      period = period * (ORDERFS_RING_EVENTS / 2) / *most;
    } else if (most < ORDERFS_RING_EVENTS / 4U) {
      period *= 2;
    }
    period = std::clamp(period, kShortestSweep, kLongestSweep);
    const Lock lock(mutex_);
    while (!most && !wanted_) woken_.wait(mutex_);
    if (std::exchange(wanted_, false)) period = kShortestSweep;
    if (!stop.stop_requested())
      woken_.wait_until(mutex_, std::chrono::steady_clock::now() + period);
  }
}

std::optional<std::uint32_t> Sweeper::sweep() {
  std::uint32_t most = 0;
  std::vector<std::pair<std::shared_ptr<Ring>, bool>> due;
  {
    const Core::Turn turn(core_);
    if (rings_.all().empty()) return std::nullopt;
    const Time now = core_.driver.now();
    for (const std::shared_ptr<Ring>& ring : rings_.all()) {
      const std::uint32_t events =
          ring->reader.taken() - std::exchange(ring->swept, ring->reader.taken());
      most = std::max(most, events);
      if ((events > 0 && ring->checks < kEarlyChecks) || now - ring->checked >= kCheckPeriod) {
        ring->checked = now;
        due.emplace_back(ring, events > 0);
      }
    }
  }
  for (const auto& [ring, active] : due) check_on(*ring, active);
  return most;
}

void Sweeper::check_on(Ring& ring, bool active) {
  if (Processes::has_ended(ring.thread)) {
    const Core::Turn turn(core_);
    rings_.remove(ring);
  } else if (active) {
    const Core::Turn turn(core_, ring.thread, true);
    ++ring.checks;
  }
}

}  // namespace orderfs::fs
