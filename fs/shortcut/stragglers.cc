#include <thread>

#include "fs/engine/processes.h"
#include "fs/shortcut/ring.h"

namespace orderfs::fs {
namespace {

// A thread that takes longer waits for a stalled disk, spins in a signal handler, or lies.
constexpr Duration kLongestStraggle = std::chrono::seconds(2);
constexpr Duration kShortestNap = std::chrono::microseconds(10);
constexpr Duration kLongestNap = std::chrono::milliseconds(2);

bool has_ended(const Straggler& straggler) {
  const auto open = straggler.ring->reader.open_call();
  return !open || open->id() != straggler.call.id() || !open->relies_on_lease();
}

bool try_to_stop(const Straggler& straggler, pid_t asker, bool patient) {
  using Activity = Processes::Activity;
  Ring& ring = *straggler.ring;
  // The asker's own transfer is waiting for us, in a page fault or under a signal handler.
  const auto activity = [&] {
    return ring.thread == asker ? Activity::asleep : Processes::activity_of(ring.thread);
  };
  if (has_ended(straggler)) return true;
  const bool busy = activity() == Activity::busy;
  if (has_ended(straggler)) return true;
  if (busy && patient) return false;
  ring.reader.spoil();
  const Activity once_spoilt = activity();
  if (once_spoilt == Activity::busy && patient) return false;
  if (once_spoilt != Activity::halted) ring.reader.overtake(straggler.call);
  ring.harmless = straggler.call.id();
  return true;
}

}  // namespace

void stop_stragglers(std::vector<Straggler> stragglers, pid_t asker, WorkerPool& workers) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestStraggle;
  for (Duration nap = kShortestNap;; nap = std::min(2 * nap, kLongestNap)) {
    const bool patient = std::chrono::steady_clock::now() < deadline;
    std::erase_if(stragglers,
                  [&](const Straggler& one) { return try_to_stop(one, asker, patient); });
    if (stragglers.empty()) return;
    workers.step_aside();
    std::this_thread::sleep_for(nap);
  }
}

}  // namespace orderfs::fs
